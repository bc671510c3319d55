// What the agent learns from, and asks of, the machine it runs on.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "agent/policy/budget.h"
#include "agent/policy/worker_plan.h"

namespace sealant::agent {

/// Reads /proc and /sys under `root`.
HostFacts read_host_facts(const std::string& root = "/");

/// The NUMA node that all these devices are on; nothing if they differ or it is not known.
std::optional<int> common_numa_node(const std::vector<WorkerPlan>& workers,
                                    const std::string& root = "/");
/// Memory that this thread and its later children touch comes from `node` while it has any.
bool prefer_numa_node(int node);

/// Raises the soft limits on descriptors and locked memory to the hard ones. Returns the first.
std::uint64_t raise_limits();

}  // namespace sealant::agent
