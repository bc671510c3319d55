// One try at a job, on one connection. Each returns the agent's phases.
#pragma once

#include <cstdint>
#include <vector>

#include "ipc/client/proof_collector.h"

namespace sealant::ipc {

/// Submits the partitions that are not proved yet, each as soon as the pool has room for it, so
/// that the agent proves one while the next is written. Every r and s of `job` is set.
std::vector<PhaseTime> attempt_job(Connection& connection, JobState& state, const Job& job,
                                   const NamedSrs& srs, unsigned threads,
                                   std::uint64_t deadline_ms);

/// Asks for the partitions that are not proved yet.
std::vector<PhaseTime> attempt_job(Connection& connection, JobState& state, const VanillaJob& job,
                                   const std::optional<NamedSrs>& srs, std::uint64_t deadline_ms);

}  // namespace sealant::ipc
