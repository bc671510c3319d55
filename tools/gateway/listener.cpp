#include "tools/gateway/listener.h"

#include <fcntl.h>
#include <grp.h>
#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include <algorithm>
#include <charconv>
#include <cstdlib>
#include <format>

#include "io/base/text.h"
#include "ipc/runtime_dir.h"
#include "tools/gateway/log.h"

namespace sealant::gateway {
namespace {

constexpr int kSocketFlags = SOCK_CLOEXEC | SOCK_NONBLOCK;

long number_variable(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? 0 : std::strtol(value, nullptr, 10);
}

int socket_option(int fd, int name) {
  int value = 0;
  socklen_t length = sizeof value;
  return ::getsockopt(fd, SOL_SOCKET, name, &value, &length) == 0 ? value : 0;
}

void turn_on(int fd, int level, int name) {
  const int on = 1;
  ::setsockopt(fd, level, name, &on, sizeof on);
}

std::vector<Fd> sockets_from_systemd() {
  constexpr int kFirst = 3;
  std::vector<Fd> sockets;
  if (number_variable("LISTEN_PID") != ::getpid()) return sockets;
  for (int fd = kFirst; fd < kFirst + number_variable("LISTEN_FDS"); ++fd) {
    if (socket_option(fd, SO_TYPE) != SOCK_STREAM || socket_option(fd, SO_ACCEPTCONN) == 0) {
      throw Error(Code::bad_argument,
                  "A socket from systemd is not a listening stream. Use ListenStream= and "
                  "Accept=no in the socket unit.");
    }
    ::fcntl(fd, F_SETFL, O_NONBLOCK);
    sockets.emplace_back(fd);
  }
  return sockets;
}

gid_t group_id(const std::string& name) {
  if (name.empty()) return ::getegid();
  if (const group* entry = ::getgrnam(name.c_str())) return entry->gr_gid;
  gid_t number = 0;
  const auto [end, error] = std::from_chars(name.data(), name.data() + name.size(), number);
  if (error == std::errc() && end == name.data() + name.size()) return number;
  throw Error(Code::bad_argument, "There is no group \"" + printable(name, 80) +
                                      "\" for --socket-group. `getent group` lists them.");
}

/// Removes the socket of a gateway that was killed, and nothing else.
void clear_path(const sockaddr_un& address) {
  struct stat status{};
  if (::lstat(address.sun_path, &status) != 0) return;
  const std::string shown = printable(address.sun_path);
  if (!S_ISSOCK(status.st_mode)) {
    throw Error(Code::bad_argument, shown + " exists and is no socket. Choose another path.");
  }
  const Fd probe(::socket(AF_UNIX, SOCK_STREAM | kSocketFlags, 0));
  if (::connect(probe.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0 ||
      errno == EAGAIN || errno == EPROTOTYPE) {
    throw Error(Code::in_use,
                "Another program listens at " + shown + ". Stop it, or choose another path.");
  }
  if (errno != ECONNREFUSED || ::unlink(address.sun_path) != 0) {
    throw system_error("Cannot replace " + shown);
  }
}

ino_t inode_of(int fd) {
  struct stat status{};
  return ::fstat(fd, &status) == 0 && S_ISSOCK(status.st_mode) ? status.st_ino : 0;
}

Error needs_allow_list(const std::string& address) {
  return {Code::bad_argument,
          "The protocol has no authentication, so TCP at " + printable(address, 80) +
              " needs --allow with the addresses of your Curio nodes, as in --allow 10.0.0.0/24."};
}

}  // namespace

void Listener::Remove::operator()(std::string* path) const {
  ::unlink(std::unique_ptr<std::string>(path)->c_str());
}

Listener::Listener(const Options& options)
    : allowed_(options.allowed), sockets_(sockets_from_systemd()) {
  for (const std::string& address : addresses()) {
    if (!address.starts_with("unix:") && allowed_.empty()) throw needs_allow_list(address);
  }
  for (const std::string& given : options.listen) {
    std::string address(trimmed(given));
    if (address.starts_with("unix:")) {
      listen_unix(address.substr(address.starts_with("unix://") ? 7 : 5), options.socket_group);
    } else if (address.starts_with('/') || address.starts_with("./")) {
      listen_unix(address, options.socket_group);
    } else {
      listen_tcp(address);
    }
  }
  if (sockets_.empty()) {
    listen_unix(ipc::make_runtime_dir(ipc::find_runtime_dir(options.runtime_dir)) + "/gateway.sock",
                options.socket_group);
  }
}

void Listener::listen_unix(const std::string& path, const std::string& group) {
  sockaddr_un address{AF_UNIX, {}};
  const std::string shown = printable(path);
  if (path.empty() || path.size() >= sizeof address.sun_path) {
    throw Error(Code::bad_argument,
                std::format("A socket's path has 1 to {} bytes, and \"{}\" has {}.",
                            sizeof address.sun_path - 1, shown, path.size()));
  }
  path.copy(address.sun_path, path.size());
  const gid_t gid = group_id(group);
  clear_path(address);

  Fd fd(::socket(AF_UNIX, SOCK_STREAM | kSocketFlags, 0));
  if (!fd || ::bind(fd.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0) {
    throw system_error("Cannot make the socket " + shown);
  }
  files_.emplace_back(new std::string(path));
  if (::chown(path.c_str(), -1, gid) != 0 || ::chmod(path.c_str(), 0660) != 0) {
    throw system_error(std::format("Cannot open {} to group {}", shown, gid));
  }
  if (::listen(fd.get(), SOMAXCONN) != 0) throw system_error("Cannot listen at " + shown);
  sockets_.push_back(std::move(fd));
}

void Listener::listen_tcp(const std::string& address) {
  const std::string shown = printable(address, 80);
  const std::size_t colon = address.rfind(':');
  const std::string port = address.substr(colon + 1);
  std::uint16_t number = 0;
  const auto [end, error] = std::from_chars(port.data(), port.data() + port.size(), number);
  if (colon == std::string::npos || error != std::errc() || end != port.data() + port.size()) {
    throw Error(Code::bad_argument,
                "--listen takes unix://PATH or HOST:PORT, not \"" + shown + "\".");
  }
  if (allowed_.empty()) throw needs_allow_list(address);
  std::string host = address.substr(0, colon);
  if (host.starts_with('[') && host.ends_with(']')) host = host.substr(1, host.size() - 2);

  const addrinfo hints{.ai_flags = AI_PASSIVE | AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
  addrinfo* found = nullptr;
  if (const int code =
          ::getaddrinfo(host.empty() ? nullptr : host.c_str(), port.c_str(), &hints, &found)) {
    throw Error(Code::bad_argument, std::format("Cannot listen at {}: {}. Give an address of this "
                                                "machine.",
                                                shown, ::gai_strerror(code)));
  }
  const std::unique_ptr<addrinfo, void (*)(addrinfo*)> owner(found, ::freeaddrinfo);
  Fd fd(::socket(found->ai_family, SOCK_STREAM | kSocketFlags, 0));
  if (fd) turn_on(fd.get(), SOL_SOCKET, SO_REUSEADDR);
  if (!fd || ::bind(fd.get(), found->ai_addr, found->ai_addrlen) != 0 ||
      ::listen(fd.get(), SOMAXCONN) != 0) {
    throw system_error("Cannot listen at " + shown);
  }
  sockets_.push_back(std::move(fd));
}

std::vector<std::string> Listener::addresses() const {
  std::vector<std::string> list;
  for (const Fd& fd : sockets_) {
    sockaddr_storage address{};
    socklen_t length = sizeof address;
    ::getsockname(fd.get(), reinterpret_cast<sockaddr*>(&address), &length);
    if (address.ss_family == AF_UNIX) {
      const std::string path = reinterpret_cast<const sockaddr_un&>(address).sun_path;
      list.push_back((path.starts_with('/') ? "unix://" : "unix:") + path);
      continue;
    }
    const std::string host = to_string(ip_address(address));
    // The port has the same place in both families.
    const unsigned port = ntohs(reinterpret_cast<const sockaddr_in&>(address).sin_port);
    const bool is_v6 = host.find(':') != std::string::npos;
    list.push_back(std::format("{}:{}", is_v6 ? "[" + host + "]" : host, port));
  }
  return list;
}

bool Listener::allows(const sockaddr_storage& peer) const {
  if (peer.ss_family == AF_UNIX) return true;
  const IpAddress address = ip_address(peer);
  if (std::ranges::any_of(allowed_, [&](const Network& each) { return each.contains(address); })) {
    return true;
  }
  log::warn("refused a connection from " + to_string(address) + ", which --allow does not cover");
  return false;
}

bool Listener::admit(int fd) {
  std::erase_if(connections_, [](const auto& each) { return inode_of(each.first) != each.second; });
  if (connections_.size() >= limits::kConnections) {
    log::warn(std::format("refused a connection: {} are open", connections_.size()));
    return false;
  }
  connections_[fd] = inode_of(fd);
  return true;
}

void Listener::accept(int wait_ms, const std::function<void(Fd)>& serve) {
  std::vector<pollfd> watched;
  watched.reserve(sockets_.size());
  for (const Fd& fd : sockets_) watched.push_back({fd.get(), POLLIN, 0});
  if (::poll(watched.data(), watched.size(), wait_ms) <= 0) return;
  for (const pollfd& socket : watched) {
    if (socket.revents == 0) continue;
    sockaddr_storage peer{};
    socklen_t length = sizeof peer;
    Fd fd(::accept4(socket.fd, reinterpret_cast<sockaddr*>(&peer), &length, kSocketFlags));
    if (!fd && errno != EAGAIN && errno != ECONNABORTED) {
      log::warn(system_error("cannot accept a connection").what());
      ::poll(nullptr, 0, wait_ms);  // The socket stays ready, and the loop would spin.
    }
    if (!fd || !allows(peer) || !admit(fd.get())) continue;
    if (peer.ss_family != AF_UNIX) turn_on(fd.get(), IPPROTO_TCP, TCP_NODELAY);
    serve(std::move(fd));
  }
}

}  // namespace sealant::gateway
