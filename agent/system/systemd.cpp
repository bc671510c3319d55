#include "agent/system/systemd.h"

#include <fcntl.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <deque>

#include "agent/config/config.h"

namespace sealant::agent::systemd {
namespace {

constexpr int kFirstPassedFd = 3;

int socket_option(int fd, int name) {
  int value = 0;
  socklen_t length = sizeof(value);
  return getsockopt(fd, SOL_SOCKET, name, &value, &length) == 0 ? value : 0;
}

std::deque<std::string> unsent;

bool send_lines(const std::string& lines) {
  static const std::string path = process_environment("NOTIFY_SOCKET").value_or("");
  sockaddr_un address{AF_UNIX, {}};
  if (path.empty() || path.size() > sizeof(address.sun_path)) return true;
  path.copy(address.sun_path, path.size());
  if (path.front() == '@') address.sun_path[0] = '\0';

  // Opened once, so that the watchdog is fed even when descriptors run out.
  static const Fd sender(socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0));
  return sendto(sender.get(), lines.data(), lines.size(), MSG_NOSIGNAL | MSG_DONTWAIT,
                reinterpret_cast<const sockaddr*>(&address),
                static_cast<socklen_t>(offsetof(sockaddr_un, sun_path) + path.size())) >= 0 ||
         errno != EAGAIN;
}

bool send_unsent() {
  while (!unsent.empty() && send_lines(unsent.front())) unsent.pop_front();
  return unsent.empty();
}

}  // namespace

void notify(const std::string& lines) {
  unsent.push_back(lines);
  send_unsent();
}

bool try_notify(const std::string& lines) { return send_unsent() && send_lines(lines); }

Fd take_listener() {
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
  return Fd(kFirstPassedFd);
}

void feed_watchdog() {
  static const bool watched = process_environment("WATCHDOG_USEC").has_value();
  if (send_unsent() && watched) send_lines("WATCHDOG=1");
}

}  // namespace sealant::agent::systemd
