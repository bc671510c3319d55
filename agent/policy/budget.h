// How much memory the agent takes, from its settings and what the machine has.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "agent/config/config.h"
#include "prover/platform.h"

namespace sealant::agent {

struct HostFacts {
  std::uint64_t available_bytes = 0;          ///< Reserved huge pages are not among these.
  std::optional<std::uint64_t> cgroup_bytes;  ///< What the tightest cgroup limit leaves.
  std::uint64_t free_2mib_pages = 0;
  std::uint64_t free_1gib_pages = 0;
};

struct HostPlan {
  std::uint64_t budget_bytes = 0;
  std::uint64_t segment_bytes = 0;
  std::uint32_t segments = 0;
  std::uint32_t reserved_segments = 0;
  std::uint64_t huge_page_bytes = 0;  ///< Zero for small pages.
  std::string small_pages_reason;     ///< Empty unless small pages are a fall-back.

  [[nodiscard]] std::uint64_t pool_bytes() const { return segments * segment_bytes; }
};

/// Throws bad_argument, out_of_memory or fallback_refused, each with both numbers.
HostPlan plan_host(const Config& config, const HostFacts& host);

struct WorkerPlan {
  prover::Device device;
  std::string id;  ///< The device's, with "/2" and so on where it has several workers.
  std::uint32_t card = 0;
  std::uint64_t main_bytes = 0;  ///< Zero takes what is free.
  std::uint64_t urgent_bytes = 0;
};

/// Throws no_device or bad_argument.
std::vector<WorkerPlan> plan_workers(const Config& config,
                                     const std::vector<prover::Device>& present);

}  // namespace sealant::agent
