// One try at a job, on one connection.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include "ipc/client/client.h"

namespace sealant::ipc {

/// What outlasts the tries.
struct JobState {
  const Job& job;  ///< With every r and s set.
  const NamedSrs& srs;
  unsigned threads;
  std::vector<bool> proved;
  Outcome outcome;
  JobProgress& progress;
  std::function<void()> changed;
};

/// Submits the partitions that are not proved yet, each as soon as the pool has room for it, so
/// that the agent proves one while the next is written. Returns the agent's phases.
std::vector<PhaseTime> attempt_job(Connection& connection, JobState& state,
                                   std::uint64_t deadline_ms);

}  // namespace sealant::ipc
