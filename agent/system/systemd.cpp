#include "agent/system/systemd.h"

#include <fcntl.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "agent/config/config.h"

namespace sealant::agent::systemd {
namespace {

constexpr int kFirstPassedFd = 3;

int socket_option(int fd, int name) {
  int value = 0;
  socklen_t length = sizeof(value);
  return getsockopt(fd, SOL_SOCKET, name, &value, &length) == 0 ? value : 0;
}

ipc::Fd open_sender() {
  ipc::Fd sender(socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0));
  const timeval patience{3, 0};
  setsockopt(sender.get(), SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof(patience));
  return sender;
}

bool send_lines(const std::string& lines, int flags) {
  static const std::string path = process_environment("NOTIFY_SOCKET").value_or("");
  sockaddr_un address{AF_UNIX, {}};
  if (path.empty() || path.size() > sizeof(address.sun_path)) return true;
  path.copy(address.sun_path, path.size());
  if (path.front() == '@') address.sun_path[0] = '\0';

  // Opened once, so that the watchdog is fed even when descriptors run out.
  static const ipc::Fd sender = open_sender();
  return sendto(sender.get(), lines.data(), lines.size(), MSG_NOSIGNAL | flags,
                reinterpret_cast<const sockaddr*>(&address),
                static_cast<socklen_t>(offsetof(sockaddr_un, sun_path) + path.size())) >= 0;
}

}  // namespace

void notify(const std::string& lines) { send_lines(lines, 0); }
bool try_notify(const std::string& lines) { return send_lines(lines, MSG_DONTWAIT); }

ipc::Fd take_listener() {
  if (process_environment("LISTEN_PID") != std::to_string(getpid()) ||
      process_environment("LISTEN_FDS").value_or("0") == "0") {
    return {};
  }
  if (socket_option(kFirstPassedFd, SO_TYPE) != SOCK_SEQPACKET ||
      socket_option(kFirstPassedFd, SO_ACCEPTCONN) == 0) {
    throw Error(Code::bad_argument,
                "the socket from systemd is not a listening SOCK_SEQPACKET socket: use "
                "ListenSequentialPacket= and Accept=no in the socket unit");
  }
  fcntl(kFirstPassedFd, F_SETFD, FD_CLOEXEC);
  fcntl(kFirstPassedFd, F_SETFL, O_NONBLOCK);
  return ipc::Fd(kFirstPassedFd);
}

void feed_watchdog() {
  static const bool watched = process_environment("WATCHDOG_USEC").has_value();
  if (watched) try_notify("WATCHDOG=1");
}

}  // namespace sealant::agent::systemd
