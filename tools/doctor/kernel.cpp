#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <sstream>

#include "tools/doctor/machine.h"

namespace sealant::doctor {

namespace {

namespace fs = std::filesystem;

/// Empty if the file cannot be read.
std::string text_of(const fs::path& path) {
  std::ostringstream text;
  text << std::ifstream(path).rdbuf();
  return std::move(text).str();
}

/// The number after the first `label`. Empty where there is a word instead, such as "unlimited".
std::optional<std::uint64_t> number_in(const fs::path& path, const std::string& label = "") {
  const std::string text = text_of(path);
  const std::size_t at = text.find(label);
  std::uint64_t number = 0;
  if (at != std::string::npos && std::istringstream(text.substr(at + label.size())) >> number) {
    return number;
  }
  return std::nullopt;
}

bool is_there(const fs::path& path) {
  std::error_code ignored;
  return fs::exists(path, ignored);
}

std::vector<Card> read_cards(const fs::path& root) {
  std::vector<Card> cards;
  std::error_code ignored;
  for (const fs::path& device : fs::directory_iterator(root / "sys/bus/pci/devices", ignored)) {
    if (!text_of(device / "vendor").starts_with("0x10de")) continue;
    if (!text_of(device / "class").starts_with("0x03")) continue;
    const auto width = [&](const char* file) {
      const std::uint64_t count = number_in(device / file).value_or(0);
      return count <= 32 ? static_cast<unsigned>(count) : 0;  // 255 is "unknown".
    };
    const auto speed = [](const fs::path& port) {
      return std::strtod(text_of(port / "max_link_speed").c_str(), nullptr);
    };
    cards.push_back({device.filename(), width("current_link_width"), width("max_link_width"),
                     speed(device), speed(device / "..")});
  }
  std::ranges::sort(cards, {}, &Card::address);
  return cards;
}

/// The lowest limit of the process's cgroup and those above it, in either version of cgroups.
void read_cgroup_limit(const fs::path& root, const fs::path& process, Kernel& kernel) {
  std::istringstream lines(text_of(process / "cgroup"));
  for (std::string line; std::getline(lines, line);) {
    const bool unified = line.starts_with("0::");
    if (!unified && line.find(":memory:") == std::string::npos) continue;
    const fs::path mount = root / (unified ? "sys/fs/cgroup" : "sys/fs/cgroup/memory");
    for (fs::path group = line.substr(std::min(line.find('/'), line.size()));;
         group = group.parent_path()) {
      const auto limit = number_in(mount / group.relative_path() /
                                   (unified ? "memory.max" : "memory.limit_in_bytes"));
      if (limit && *limit < kernel.cgroup_bytes.value_or(kernel.memory_bytes)) {
        kernel.cgroup_bytes = limit;
        kernel.limiting_cgroup = group;
      }
      if (!group.has_relative_path()) break;
    }
  }
}

/// The id in the process's own pid namespace, which is the last of its list.
int innermost_pid(const std::string& status) {
  const std::size_t at = status.find("\nNSpid:");
  if (at == std::string::npos) return 0;
  std::istringstream ids(status.substr(status.find(':', at) + 1));
  int pid = 0;
  for (int next = 0; ids >> next;) pid = next;
  return pid;
}

bool may_be_agent(const fs::path& process, const std::string& status, const fs::path& queue_path) {
  std::error_code error;
  fs::directory_iterator descriptor(process / "fd", error);
  if (error) return status.starts_with("Name:\tsealantd\n");
  for (; descriptor != fs::directory_iterator(); descriptor.increment(error)) {
    if (fs::equivalent(*descriptor, queue_path, error)) return true;
  }
  return false;
}

}  // namespace

std::optional<int> find_agent(const fs::path& root, int own_pid, const fs::path& queue_path) {
  std::vector<int> found;
  std::error_code ignored;
  for (const fs::path& process : fs::directory_iterator(root / "proc", ignored)) {
    const auto pid = static_cast<int>(std::strtol(process.filename().c_str(), nullptr, 10));
    if (pid == 0) continue;
    const std::string status = text_of(process / "status");
    if (innermost_pid(status) == own_pid && may_be_agent(process, status, queue_path)) {
      found.push_back(pid);
    }
  }
  return found.size() == 1 ? std::optional(found.front()) : std::nullopt;
}

Kernel read_kernel(const fs::path& root, const std::string& process) {
  Kernel kernel;
  kernel.cards = read_cards(root);
  std::istringstream words(text_of(root / "sys/module/nvidia/version") + " " +
                           text_of(root / "proc/driver/nvidia/version"));
  for (std::string word; kernel.driver_version.empty() && words >> word;) {
    if (word.find_first_not_of("0123456789.") == std::string::npos) kernel.driver_version = word;
  }
  kernel.has_control_node = is_there(root / "dev/nvidiactl");
  kernel.has_uvm_node = is_there(root / "dev/nvidia-uvm");

  const fs::path pool = root / "sys/kernel/mm/hugepages/hugepages-2048kB";
  kernel.huge_pages = number_in(pool / "nr_hugepages").value_or(0);
  const std::uint64_t unused = number_in(pool / "free_hugepages").value_or(0);
  kernel.free_huge_pages =
      unused - std::min(unused, number_in(pool / "resv_hugepages").value_or(0));
  kernel.transparent_huge_pages =
      text_of(root / "sys/kernel/mm/transparent_hugepage/enabled").find("[never]") ==
      std::string::npos;

  kernel.memory_bytes = number_in(root / "proc/meminfo", "MemTotal:").value_or(0) << 10;
  if (process.empty()) return kernel;
  kernel.memlock_bytes = number_in(root / "proc" / process / "limits", "Max locked memory");
  read_cgroup_limit(root, root / "proc" / process, kernel);
  return kernel;
}

}  // namespace sealant::doctor
