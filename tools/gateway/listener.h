// The listening sockets. The gateway accepts connections itself, so that gRPC never reads from an
// address that is not allowed, and a Unix socket has its permissions before it listens.
#pragma once

#include <sys/types.h>

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "io/base/system.h"
#include "tools/gateway/options.h"

namespace sealant::gateway {

class Listener {
 public:
  /// Takes systemd's sockets, and opens those of the options. Throws bad_argument, in_use or the
  /// system's error.
  explicit Listener(const Options& options);

  /// In the form of Cuzk.Address, with the port that was taken for a port of zero.
  [[nodiscard]] std::vector<std::string> addresses() const;

  /// Waits up to `wait_ms`, and hands over each new connection that may stay.
  void accept(int wait_ms, const std::function<void(Fd)>& serve);

 private:
  /// Removes a socket's file.
  struct Remove {
    void operator()(std::string* path) const;
  };

  void listen_unix(const std::string& path, const std::string& group);
  void listen_tcp(const std::string& address);
  [[nodiscard]] bool allows(const sockaddr_storage& peer) const;
  /// Counts the connection, unless there are too many.
  bool admit(int fd);

  std::vector<Network> allowed_;
  std::vector<Fd> sockets_;
  std::vector<std::unique_ptr<std::string, Remove>> files_;
  /// The descriptors that were handed over, and their inodes: another inode shows one closed.
  std::map<int, ino_t> connections_;
};

}  // namespace sealant::gateway
