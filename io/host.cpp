#include "io/host.h"

#include <algorithm>
#include <array>
#include <fstream>
#include <map>
#include <sstream>

#include "io/base/arithmetic.h"
#include "io/base/units.h"

namespace sealant::io {
namespace {

namespace fs = std::filesystem;

std::uint64_t count(const std::string& lines, const std::string& label = "") {
  return number_after(lines, label).value_or(0);
}

struct CgroupFiles {
  std::string_view marker;  ///< In /proc/PID/cgroup, before the path.
  const char* mount;
  const char* limit;
  const char* usage;
  const char* stat_prefix;
  bool throttles = false;
};
constexpr std::array<CgroupFiles, 3> kCgroupFiles = {{
    {"\n0::", "sys/fs/cgroup", "memory.max", "memory.current", ""},
    {"\n0::", "sys/fs/cgroup", "memory.high", "memory.current", "", true},
    {":memory:", "sys/fs/cgroup/memory", "memory.limit_in_bytes", "memory.usage_in_bytes",
     "total_"},
}};

/// Without the page cache.
std::uint64_t used_bytes(const fs::path& folder, const CgroupFiles& files) {
  const std::string stat = kernel_text(folder / "memory.stat");
  const std::string prefix = files.stat_prefix;
  return less(count(kernel_text(folder / files.usage)),
              count(stat, prefix + "active_file ") + count(stat, prefix + "inactive_file "));
}

std::optional<CgroupLimit> cgroup_limit(const fs::path& root, const std::string& process) {
  const std::string membership = "\n" + kernel_text(root / "proc" / process / "cgroup");
  std::optional<CgroupLimit> lowest;
  for (const CgroupFiles& files : kCgroupFiles) {
    std::size_t start = membership.find(files.marker);
    if (start == std::string::npos) continue;
    start += files.marker.size();
    for (fs::path group = membership.substr(start, membership.find('\n', start) - start);;
         group = group.parent_path()) {
      const fs::path folder = root / files.mount / group.relative_path();
      if (const auto limit = number_after(kernel_text(folder / files.limit))) {
        const std::uint64_t left =
            std::min(less(*limit, used_bytes(folder, files)), lowest ? lowest->left_bytes : *limit);
        if (!lowest || *limit < lowest->bytes) lowest = {*limit, group, files.throttles};
        lowest->left_bytes = left;
      }
      if (!group.has_relative_path()) break;
    }
  }
  return lowest;
}

HugePages huge_pages(const fs::path& root, const std::string& size) {
  const fs::path folder = root / "sys/kernel/mm/hugepages" / ("hugepages-" + size);
  const auto pages = [&](const char* file) { return count(kernel_text(folder / file)); };
  return {pages("nr_hugepages"), less(pages("free_hugepages"), pages("resv_hugepages"))};
}

/// What ZFS's cache would give back. Linux counts it as used.
std::uint64_t zfs_cache_bytes(const fs::path& root) {
  std::istringstream lines(kernel_text(root / "proc/spl/kstat/zfs/arcstats"));
  std::map<std::string, std::uint64_t> values;
  for (std::string line, name, type; std::getline(lines, line);) {
    std::uint64_t value = 0;
    if (std::istringstream(line) >> name >> type >> value) values[name] = value;
  }
  return less(values["size"], values["c_min"]);
}

}  // namespace

std::string kernel_text(const fs::path& path) {
  std::ostringstream text;
  text << std::ifstream(path).rdbuf();
  return std::move(text).str();
}

std::optional<std::uint64_t> number_after(const std::string& lines, const std::string& label) {
  const std::size_t at = ("\n" + lines).find("\n" + label);
  std::int64_t number = 0;
  if (at == std::string::npos || !(std::istringstream(lines.substr(at + label.size())) >> number) ||
      number < 0) {
    return std::nullopt;
  }
  return number;
}

MachineMemory read_machine_memory(const fs::path& root, const std::string& process) {
  const std::string info = kernel_text(root / "proc/meminfo");
  const std::uint64_t total = count(info, "MemTotal:") * kKiB;
  return {.total_bytes = total,
          .ordinary_bytes = less(total, count(info, "Hugetlb:") * kKiB),
          .available_bytes = (count(info, "MemAvailable:") * kKiB) + zfs_cache_bytes(root),
          .pages_2mib = huge_pages(root, "2048kB"),
          .pages_1gib = huge_pages(root, "1048576kB"),
          .cgroup = process.empty() ? std::nullopt : cgroup_limit(root, process)};
}

ResidentMemory resident_memory() {
  const std::string status = kernel_text("/proc/self/status");
  const std::uint64_t huge = count(status, "HugetlbPages:");
  return {(count(status, "VmRSS:") + huge) * kKiB, (count(status, "VmHWM:") + huge) * kKiB,
          huge * kKiB};
}

}  // namespace sealant::io
