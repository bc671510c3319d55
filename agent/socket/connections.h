// The clients' sockets. Nothing here waits: replies that a client does not read queue up, to a
// limit, and then it is dropped.
#pragma once

#include <deque>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "agent/client.h"
#include "agent/context.h"
#include "ipc/control/channel.h"

namespace sealant::agent {

/// Where an answer goes.
struct Caller {
  ConnectionId connection = 0;
  std::uint64_t request_id = 0;
};

class Connections {
 public:
  struct Handlers {
    /// For each packet after the greeting. What it throws becomes the request's Failure.
    std::function<void(const Client&, ipc::Received&)> received;
    std::function<void(ConnectionId)> closed;
    /// Whether it has a job or an unanswered request.
    std::function<bool(ConnectionId)> busy;
  };

  Connections(Context& context, ipc::Welcome welcome, std::size_t most, Handlers handlers);

  /// Accepts from `listener`, in place of any earlier one.
  void listen(Fd listener);

  /// Does nothing if the connection is gone.
  void send(Caller caller, ipc::Body body, std::vector<Fd> descriptors = {});
  /// Done, or the Failure.
  void answer(Caller caller, const MaybeError& outcome);

  [[nodiscard]] bool is_open(ConnectionId id) const { return open_.contains(id); }
  /// Call a few times a second.
  void tick();

 private:
  struct Outgoing {
    ipc::Packet packet;
    std::vector<Fd> descriptors;
  };
  struct Connection {
    ipc::Channel channel;
    Client client;
    bool greeted = false;
    bool closing = false;
    std::deque<Outgoing> unsent;
    std::uint64_t counted_bytes = 0;
    Nanoseconds active_at = 0;
  };

  void accept();
  void admit(ipc::Channel channel);
  bool close_idlest();
  void read(Connection& connection);
  void greet(Connection& connection, const ipc::Packet& packet);
  void flush(Connection& connection);
  void count_bytes(Connection& connection);
  void close_soon(Connection& connection);

  Context& context_;
  ipc::Welcome welcome_;
  std::size_t most_;
  Handlers handlers_;
  Fd listener_;
  bool accepting_ = false;
  std::map<ConnectionId, Connection> open_;
  std::map<std::uint32_t, std::size_t> per_user_;
};

}  // namespace sealant::agent
