// What every part of the running agent shares.
#pragma once

#include <string>

#include "agent/config/config.h"
#include "agent/policy/budget.h"
#include "agent/policy/turns.h"
#include "agent/system/loop.h"
#include "ipc/queue/snapshot.h"
#include "prover/platform.h"

namespace sealant::agent {

/// For the loop's thread only, except for `platform`, `host` and `loop.post`.
struct Context {
  Config config;
  std::string state_dir;
  HostPlan host;
  std::unique_ptr<prover::Platform> platform;  ///< Before the loop, whose actions may hold pins.
  Loop loop;
  ipc::queue::Snapshot status;
  Outcome fatal;  ///< Set once only a new process can go on.

  /// Logs a fall-back once, and shows it in the status.
  void note_fallback(const std::string& kind, const std::string& reason);
  /// Logs an error and keeps it among the recent ones. `job` may be zero.
  /// A lost device is fatal wherever it is noticed: in a proof, a load or a pin.
  void note_problem(const std::string& subject, const Error& error, JobId job = 0);
};

}  // namespace sealant::agent
