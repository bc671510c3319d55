// Who asks the agent for something.
#pragma once

#include <unistd.h>

#include <string>
#include <vector>

#include "agent/format.h"
#include "ipc/control/channel.h"

namespace sealant::agent {

using ConnectionId = std::uint64_t;

struct Client {
  ConnectionId connection = 0;
  ipc::Peer peer;
  std::vector<std::uint32_t> groups;  ///< With the primary one.
  std::string name;                   ///< Its own choice, made printable.

  /// Root, or the agent's own user.
  [[nodiscard]] bool is_operator() const { return peer.uid == 0 || peer.uid == geteuid(); }
  /// For the log.
  [[nodiscard]] std::string label() const {
    return text("\"{}\" (pid {}, uid {})", name, peer.pid, peer.uid);
  }
};

}  // namespace sealant::agent
