// Whether the machine's memory holds each witness, and what its disk makes a proof cost.
#include <algorithm>
#include <format>

#include "io/base/text.h"
#include "ipc/defaults.h"
#include "tools/doctor/checks.h"

namespace sealant::doctor {
namespace {

using enum Level;

/// A deadline can have ten partitions, and has 30 minutes.
constexpr double kSlowestReadSeconds = 180;

std::uint64_t free_huge_bytes(const io::MachineMemory& memory) {
  return memory.pages_2mib.free * 2 * kMiB;
}

/// With no settings. Huge pages count only if they hold the whole pool.
std::uint64_t budget_of(const io::MachineMemory& memory) {
  const std::uint64_t pool = default_pool_bytes(memory);
  return ipc::default_budget(memory.allowed_bytes() + (free_huge_bytes(memory) >= pool ? pool : 0));
}

/// WinningPoSt has a part of the pool for itself.
bool holds(const io::MachineMemory& memory, std::uint64_t witness_bytes) {
  const std::uint64_t pool = ipc::largest_pool(budget_of(memory));
  return witness_bytes + std::min(128 * kMiB, pool / 4) <= pool;
}

std::string describe(const io::MachineMemory& memory) {
  if (memory.cgroup && memory.cgroup->bytes < memory.ordinary_bytes) {
    return std::format("cgroup {} allows {}", memory.cgroup->group,
                       format_bytes(memory.cgroup->bytes));
  }
  const std::uint64_t reserved = memory.total_bytes - memory.ordinary_bytes;
  return format_bytes(memory.total_bytes) + " of RAM" +
         (reserved == 0 ? "" : " with " + format_bytes(reserved) + " reserved as huge pages");
}

std::string remedy(const io::MachineMemory& memory, std::uint64_t witness_bytes) {
  if (!holds({.ordinary_bytes = memory.total_bytes}, witness_bytes)) return "# add memory";
  io::MachineMemory unlimited = memory;
  unlimited.cgroup.reset();
  if (!memory.cgroup || !holds(unlimited, witness_bytes)) {
    return "# reserve fewer huge pages, or add memory";
  }
  const std::string enough = std::format("{}G", (ipc::kDefaultFootprintBytes / kGiB) + 4);
  const std::string unit = std::filesystem::path(memory.cgroup->group).filename();
  if (!unit.ends_with(".service") && !unit.ends_with(".slice") && !unit.ends_with(".scope")) {
    return "# raise the container's limit: docker run --memory " + enough;
  }
  return std::format("sudo systemctl set-property {} {}={}", shell_word(unit),
                     memory.cgroup->throttles ? "MemoryHigh" : "MemoryMax", enough);
}

}  // namespace

std::uint64_t default_pool_bytes(const io::MachineMemory& memory) {
  return ipc::default_pool(ipc::default_budget(memory.allowed_bytes() + free_huge_bytes(memory)));
}

/// A running agent says itself what it cannot prove, under its own settings.
Finding check_memory(const Machine& machine) {
  const io::MachineMemory& memory = machine.kernel.memory;
  const auto largest = std::ranges::max_element(machine.params, {}, &ParamsFile::witness_bytes);
  if (machine.agent_lives() || largest == machine.params.end() ||
      holds(memory, largest->witness_bytes)) {
    const std::uint64_t budget =
        machine.agent_lives() ? machine.agent->snapshot.memory.budget_bytes : budget_of(memory);
    return {"memory", ok,
            std::format("{}; the agent's budget is {}", describe(memory), format_bytes(budget))};
  }
  return {"memory", problem,
          std::format("{}, which is too little for a witness of {} ({})", describe(memory),
                      largest->circuit, format_bytes(largest->witness_bytes)),
          remedy(memory, largest->witness_bytes)};
}

void check_disk(const Machine& machine, Findings& findings) {
  for (const ParamsFile& file : machine.params) {
    if (file.disk_bytes_per_second == 0) continue;
    const double seconds = static_cast<double>(file.streamed_bytes) / file.disk_bytes_per_second;
    const std::string detail = std::format(
        "{} reads at {:.2f} GB/s. A proof reads {} of it, so it takes at least {:.0f} s unless "
        "spare RAM caches the file",
        file.circuit, file.disk_bytes_per_second / 1e9, format_bytes(file.streamed_bytes), seconds);
    if (seconds <= kSlowestReadSeconds) {
      findings.push_back({"disk", ok, detail});
    } else {
      findings.push_back({"disk", warning, detail,
                          "# move the file to an SSD, or add " + shell_word(file.circuit) +
                              " to the preload setting"});
    }
  }
}

}  // namespace sealant::doctor
