// How much host memory the agent takes, from its settings and what the machine has.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "agent/config/config.h"

namespace sealant::agent {

struct HostFacts {
  std::uint64_t available_bytes = 0;          ///< Reserved huge pages are not among these.
  std::optional<std::uint64_t> cgroup_bytes;  ///< What the tightest cgroup limit leaves.
  std::uint64_t free_2mib_pages = 0;
  std::uint64_t free_1gib_pages = 0;
  /// What would be available with no other program running. Zero if that is not known.
  std::uint64_t total_bytes = 0;

  [[nodiscard]] std::uint64_t usable_bytes() const {
    return std::min(available_bytes, cgroup_bytes.value_or(available_bytes));
  }
};

struct HostPlan {
  /// By default, preloaded files come on top of it, and other programs can lower it.
  std::uint64_t budget_bytes = 0;
  std::uint64_t segment_bytes = 0;
  std::uint32_t segments = 0;  ///< The pool's usual size.
  std::uint32_t reserved_segments = 0;
  std::uint64_t huge_page_bytes = 0;  ///< Zero for small pages.
  std::string small_pages_reason;     ///< Empty unless small pages are a fall-back.
  /// Unless its size is set, the pool grows from the least as jobs come, and to the most for one
  /// large witness.
  std::uint32_t least_segments = 0;
  std::uint32_t most_segments = 0;

  [[nodiscard]] std::uint64_t pool_bytes() const { return segments * segment_bytes; }
  /// Of an SRS.
  [[nodiscard]] std::uint64_t piece_bytes() const;
  /// These two are always left beside the pool: for an SRS to stream through, and for vanilla
  /// proofs.
  [[nodiscard]] std::uint64_t ring_bytes() const;
  [[nodiscard]] std::uint64_t vanilla_bytes() const;
};

/// Throws bad_argument, out_of_memory or fallback_refused, each with both numbers.
HostPlan plan_host(const Config& config, const HostFacts& host);

/// What other programs leave to an agent that holds `own_bytes`, of which `own_huge_bytes` are in
/// huge pages.
std::uint64_t budget_now(const HostFacts& host, std::uint64_t own_bytes,
                         std::uint64_t own_huge_bytes);

/// How many of each thing that holds a descriptor the agent may have at once.
struct DescriptorPlan {
  std::size_t connections = 0;
  std::size_t srs_files = 0;
  std::size_t vanilla_jobs = 0;  ///< Of each class.
};

/// Throws limit_exceeded if `limit` leaves too few beside the pool's.
DescriptorPlan plan_descriptors(std::uint64_t limit, const HostPlan& host);

}  // namespace sealant::agent
