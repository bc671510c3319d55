// What every part of the running agent shares.
#pragma once

#include <string>

#include "agent/config/config.h"
#include "agent/policy/budget.h"
#include "agent/policy/health.h"
#include "agent/policy/preparing_turns.h"
#include "agent/policy/stopwatch.h"
#include "agent/policy/turns.h"
#include "agent/policy/worker_plan.h"
#include "agent/system/loop.h"
#include "ipc/queue/snapshot.h"
#include "prover/filecoin/vanilla/challenges.h"
#include "prover/platform.h"

namespace sealant::agent {

class DeviceSet;

/// For the loop's thread only, except for `platform`, the pool's sizes, `before` and `loop.post`.
struct Context {
  Config config;
  std::string state_dir;
  HostPlan host;
  DescriptorPlan descriptors;
  std::unique_ptr<prover::Platform> platform;  ///< Before the loop, whose actions may hold pins.
  DeviceSet* devices = nullptr;  ///< The platform, or what a test has put that around.
  Loop loop;
  ipc::queue::Snapshot status;
  MaybeError fatal;       ///< Set once only a new process can go on.
  bool reloaded = false;  ///< Whether the settings were read again since the start.
  /// Why no device has the memory for a partition in the queue; empty if one may.
  std::function<std::string(LeaseId)> device_obstacle = [](LeaseId) { return ""; };
  /// What other programs leave of the host's budget just now.
  std::uint64_t budget_now = ~std::uint64_t{0};
  /// The clock of the jobs, the pool and the cache. A simulation puts its own here.
  std::function<Nanoseconds()> now = monotonic_ns;
  /// Called by each thread that is about to read, synthesise, parse or verify. For tests.
  std::function<void(Stage, Priority)> before = [](Stage, Priority) {};
  filecoin::ChallengeRule challenges = filecoin::porep_challenges;
  std::string root;  ///< See Seams.
  Nanoseconds first_rest = Rest::kFirst;
  PreparingRules preparing;

  /// Logs a fall-back once, and shows it in the status.
  void note_fallback(const std::string& kind, const std::string& reason);
  /// Logs an error and keeps it among the recent ones. `job` may be zero.
  /// A lost device is fatal wherever it is noticed: in a proof, a load or a pin.
  void note_problem(const std::string& subject, const Error& error, JobId job = 0);
};

}  // namespace sealant::agent
