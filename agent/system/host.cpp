#include "agent/system/host.h"

#include <linux/mempolicy.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <set>

#include "io/host.h"

namespace sealant::agent {
namespace {

std::uint64_t raise_limit(int resource) {
  rlimit limit{};
  getrlimit(resource, &limit);
  limit.rlim_cur = limit.rlim_max;
  setrlimit(resource, &limit);
  return limit.rlim_cur;
}

}  // namespace

HostFacts read_host_facts(const std::string& root) {
  const io::MachineMemory memory = io::read_machine_memory(root, "self");
  return {memory.available_bytes,
          memory.cgroup ? std::optional(memory.cgroup->left_bytes) : std::nullopt,
          memory.pages_2mib.free, memory.pages_1gib.free, memory.allowed_bytes()};
}

std::optional<int> common_numa_node(const std::vector<WorkerPlan>& workers,
                                    const std::string& root) {
  std::set<std::optional<std::uint64_t>> nodes;
  for (const WorkerPlan& worker : workers) {
    nodes.insert(io::number_after(io::kernel_text(
        root + "/sys/bus/pci/devices/" + lower_case(worker.device.pci_address) + "/numa_node")));
  }
  if (nodes.size() != 1 || !*nodes.begin()) return std::nullopt;
  return static_cast<int>(**nodes.begin());
}

bool prefer_numa_node(int node) {
  constexpr int kBits = 64;
  std::array<unsigned long, 16> mask{};
  if (node >= static_cast<int>(mask.size()) * kBits) return false;
  mask[node / kBits] = 1UL << (node % kBits);
  return syscall(SYS_set_mempolicy, MPOL_PREFERRED, mask.data(), mask.size() * kBits) == 0;
}

std::uint64_t raise_limits() {
  raise_limit(RLIMIT_MEMLOCK);
  return raise_limit(RLIMIT_NOFILE);
}

}  // namespace sealant::agent
