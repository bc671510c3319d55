// A greeted, blocking connection to the agent.
#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <string>
#include <vector>

#include "ipc/control/channel.h"

namespace sealant::ipc {

/// An SRS as a request names it.
struct NamedSrs {
  SrsRef ref;
  Fd descriptor;

  [[nodiscard]] std::vector<int> descriptors() const {
    return descriptor ? std::vector{descriptor.get()} : std::vector<int>{};
  }
};

/// Opens `srs` if it has a slash. A bare name is left for the agent to find in its params folder.
NamedSrs name_srs(const std::string& srs);

class Connection {
 public:
  /// Called about ten times a second during every wait. It may throw, to give up.
  using Tick = std::function<void()>;

  /// Throws no_agent, permission_denied, unsupported_version or connection_lost.
  Connection(const std::string& runtime_dir, const std::string& client_name, Tick tick);

  [[nodiscard]] const Welcome& welcome() const { return welcome_; }
  [[nodiscard]] std::uint64_t bytes_moved() const { return channel_.bytes_moved(); }

  /// Returns the request's id.
  std::uint64_t send(Body body, const std::vector<int>& descriptors = {});
  /// The next packet. A Failure is thrown, as an Error with its code and any faulty sectors.
  Received receive();

  /// Sends a request and returns its answer. Packets that answer nothing go to `notice`.
  template <class Answer>
  Answer call(Body body, const std::vector<int>& descriptors = {},
              const std::function<void(const Body&)>& notice = {}) {
    const std::uint64_t request_id = send(std::move(body), descriptors);
    for (;;) {
      const Packet packet = receive().packet;
      const auto* answer = std::get_if<Answer>(&packet.body);
      if (answer != nullptr && packet.request_id == request_id) return *answer;
      if (notice) notice(packet.body);
    }
  }

 private:
  Channel channel_;
  Tick tick_;
  Welcome welcome_;
  std::uint64_t last_request_id_ = 0;
  std::deque<Received> inbox_;  ///< What came while a send had to wait.
};

/// For an agent that breaks the protocol.
Error agent_fault(const std::string& what);

}  // namespace sealant::ipc
