// What the kernel says of this machine's memory. The agent and the doctor both go by it.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>

namespace sealant::io {

/// A small file of /proc or /sys. Empty if it cannot be read.
std::string kernel_text(const std::filesystem::path& path);

/// The number after `label` at the start of a line. Nothing for a word such as "max" or
/// "unlimited", for a negative number, and where no line starts so.
std::optional<std::uint64_t> number_after(const std::string& lines, const std::string& label = "");

struct HugePages {
  std::uint64_t count = 0;
  std::uint64_t free = 0;  ///< Neither used nor promised.
};

/// Over a process's cgroup and those above it, in either version of cgroups.
struct CgroupLimit {
  std::uint64_t bytes = 0;  ///< The lowest limit.
  std::string group;        ///< The one that sets it.
  bool throttles = false;   ///< It is `memory.high`, which slows a process and does not kill it.
  std::uint64_t left_bytes = 0;  ///< The least that any leaves. The page cache counts as free.
};

struct MachineMemory {
  std::uint64_t total_bytes = 0;
  std::uint64_t ordinary_bytes = 0;   ///< The total, less all reserved huge pages.
  std::uint64_t available_bytes = 0;  ///< With what ZFS's cache would give back.
  HugePages pages_2mib;
  HugePages pages_1gib;
  std::optional<CgroupLimit> cgroup;

  /// The ordinary memory that the process could have if no other program ran.
  [[nodiscard]] std::uint64_t allowed_bytes() const {
    return cgroup && cgroup->bytes < ordinary_bytes ? cgroup->bytes : ordinary_bytes;
  }
};

/// Reads /proc and /sys under `root`. `process` is a folder of that /proc: "self", a process id, or
/// empty for no cgroup.
MachineMemory read_machine_memory(const std::filesystem::path& root, const std::string& process);

/// With huge pages.
struct ResidentMemory {
  std::uint64_t bytes = 0;
  std::uint64_t peak_bytes = 0;
  std::uint64_t huge_bytes = 0;

  /// A client's huge pages are the agent's pool, and not its own.
  [[nodiscard]] std::uint64_t ordinary_peak_bytes() const { return peak_bytes - huge_bytes; }
};

/// Of this process. getrusage would not do: its peak starts at that of the parent.
ResidentMemory resident_memory();

}  // namespace sealant::io
