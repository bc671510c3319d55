// A queue file as Prometheus metrics.
#pragma once

#include <memory>
#include <string>

#include "ipc/queue/reader.h"

namespace sealant::ipc::metrics {

/// In Prometheus's text format.
std::string to_text(const queue::Report& report);

/// The "HOST:PORT" that an Endpoint would listen at. Throws bad_argument.
std::string listen_address(const std::string& address);

/// Serves /metrics on threads of its own, until it is destroyed. Each scrape reads the queue file,
/// so it shares nothing with the agent's loop, and reports when that loop hangs.
class Endpoint {
 public:
  /// `address` is "HOST:PORT", or a bare port on loopback. Port 0 takes a free one.
  /// Throws bad_argument if it cannot listen there.
  Endpoint(const std::string& address, const std::string& queue_path);
  Endpoint(const Endpoint&) = delete;
  Endpoint& operator=(const Endpoint&) = delete;
  ~Endpoint();

  [[nodiscard]] int port() const;

 private:
  struct Server;
  std::unique_ptr<Server> server_;
};

}  // namespace sealant::ipc::metrics
