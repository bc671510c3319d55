// A day on a sealing node, in simulated time: the agent's own jobs, pool, cache and dispatcher,
// with model devices, disks and clients.
#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "agent/policy/turns.h"

namespace sealant::agent {

struct DayReport {
  struct Tally {
    std::uint64_t jobs = 0;
    std::uint64_t partitions = 0;
    Nanoseconds longest_job = 0;
  };
  std::map<std::string, Tally> clients;
  std::uint64_t missed_deadlines = 0;
  std::uint64_t jobs_left = 0;  ///< Two hours after the last one came.
  std::uint64_t segments_not_free = 0;
  std::uint64_t peak_host_bytes = 0;
  std::uint64_t yields = 0;
  std::uint64_t evictions = 0;
  std::uint64_t stalls = 0;
  std::uint64_t failures = 0;  ///< Of other jobs than the staller's.
  std::map<std::uint32_t, std::uint64_t> partitions_by_card;
};

/// Four cards of different speeds, one too small for WindowPoSt. Clients "sealer 1", "sealer 2",
/// "snap" and "greedy" always have bulk work open; "winning" and "window" come at their times; and
/// "staller" sits on leases.
DayReport simulate_day(std::uint64_t seed, std::uint64_t host_budget_bytes);

}  // namespace sealant::agent
