#include <cstdlib>
#include <sstream>

#include "tools/doctor/machine.h"

namespace sealant::doctor {

namespace {

namespace fs = std::filesystem;

using io::kernel_text;

bool is_there(const fs::path& path) {
  std::error_code ignored;
  return fs::exists(path, ignored);
}

std::vector<Card> read_cards(const fs::path& root) {
  std::vector<Card> cards;
  for (const cuda::BusCard& card : cuda::read_bus(root)) {
    const fs::path& device = card.folder;
    const auto width = [&](const char* file) {
      const std::uint64_t count = io::number_after(kernel_text(device / file)).value_or(0);
      return count <= 32 ? static_cast<unsigned>(count) : 0;  // 255 is "unknown".
    };
    const auto speed = [](const fs::path& port) {
      return std::strtod(kernel_text(port / "max_link_speed").c_str(), nullptr);
    };
    cards.push_back({device.filename(), width("current_link_width"), width("max_link_width"),
                     speed(device), speed(device / "..")});
  }
  return cards;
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
    const std::string status = kernel_text(process / "status");
    if (innermost_pid(status) == own_pid && may_be_agent(process, status, queue_path)) {
      found.push_back(pid);
    }
  }
  return found.size() == 1 ? std::optional(found.front()) : std::nullopt;
}

Kernel read_kernel(const fs::path& root, const std::string& process) {
  Kernel kernel;
  kernel.cards = read_cards(root);
  std::istringstream words(kernel_text(root / "sys/module/nvidia/version") + " " +
                           kernel_text(root / "proc/driver/nvidia/version"));
  for (std::string word; kernel.driver_version.empty() && words >> word;) {
    if (word.find_first_not_of("0123456789.") == std::string::npos) kernel.driver_version = word;
  }
  kernel.has_control_node = is_there(root / "dev/nvidiactl");
  kernel.has_uvm_node = is_there(root / "dev/nvidia-uvm");

  kernel.transparent_huge_pages =
      kernel_text(root / "sys/kernel/mm/transparent_hugepage/enabled").find("[never]") ==
      std::string::npos;

  kernel.memory = io::read_machine_memory(root, process);
  if (process.empty()) return kernel;
  kernel.memlock_bytes =
      io::number_after(kernel_text(root / "proc" / process / "limits"), "Max locked memory");
  return kernel;
}

}  // namespace sealant::doctor
