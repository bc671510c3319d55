// The gRPC server and its eight calls. Each call has a thread for as long as it lasts.
#pragma once

#include <memory>

#include "io/base/system.h"
#include "tools/gateway/jobs.h"

namespace sealant::gateway {

class Service {
 public:
  Service(const Options& options, Jobs& jobs);
  Service(const Service&) = delete;
  Service& operator=(const Service&) = delete;
  /// Gives the calls in progress a second to send their answers.
  ~Service();

  void serve(Fd connection);

 private:
  struct Server;
  std::unique_ptr<Server> server_;
};

}  // namespace sealant::gateway
