// Which SRS to load and which to evict, within the host's budget.
//
// An SRS is in use while a lease holds it, and is then never evicted. To make room for more urgent
// work it is closed to new leases, and so falls out of use within a few partitions.
//
// The vanilla proofs of a job are an entry too, since they can be dropped and read again. So the
// first job in the order always gets both its SRS and its proofs, and memory cannot deadlock.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "agent/policy/turns.h"

namespace sealant::agent {

enum class SrsState : std::uint8_t { absent, loading, loaded, unloading };

struct CacheEntry {
  SrsState state = SrsState::absent;
  std::uint64_t bytes = 0;
  std::optional<Rank> demand;  ///< Of the first job or preload that wants it.
  std::size_t leases = 0;
  Nanoseconds last_used = 0;
  bool kept = false;  ///< For WinningPoSt: never evicted to make room.
  Priority load_class = Priority::bulk;
  bool vanilla = false;  ///< Not an SRS.
};

enum class CacheStep : std::uint8_t {
  none,
  load,
  evict,
  close,  ///< Grant no more leases on it.
  wait_for_memory,
  wait_for_load,  ///< Each class loads one file at a time.
};

/// Something other than an SRS that shares the host's budget, and can give its memory back.
class MemoryUser {
 public:
  virtual ~MemoryUser() = default;

  /// Its place in the plan for the host's memory, and what that plan decided.
  [[nodiscard]] virtual CacheEntry summary() const = 0;
  virtual void follow(CacheStep step) = 0;
};

/// A step for each entry. `headroom` of the budget is left for WinningPoSt until it has an SRS.
std::vector<CacheStep> plan_cache(std::span<const CacheEntry> entries, std::uint64_t budget_bytes,
                                  std::uint64_t headroom_bytes);

/// The memory in which any one job, and WinningPoSt beside it, can run.
std::uint64_t least_budget(std::span<const CacheEntry> entries, std::uint64_t headroom_bytes);

}  // namespace sealant::agent
