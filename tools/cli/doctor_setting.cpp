#include "tools/cli/doctor_setting.h"

#include <filesystem>
#include <format>
#include <fstream>
#include <sstream>

#include "io/base/units.h"
#include "io/base/version/version.h"
#include "prover/parallel.h"
#include "tools/cli/agent_link.h"
#include "tools/cli/help.h"
#include "tools/doctor/machine.h"

namespace sealant::cli {
namespace {

namespace fs = std::filesystem;

/// The rest of the file's first line that starts so. Empty if it has none.
std::string line_of(const fs::path& path, std::string_view start = {}) {
  std::ifstream file(path);
  for (std::string line; std::getline(file, line);) {
    if (line.starts_with(start)) return std::string(trimmed(line.substr(start.size())));
  }
  return {};
}

/// "ext4 on /dev/nvme0n1p2", and the drive's model where there is one drive.
std::string describe_disk(const fs::path& folder) {
  std::error_code error;
  const std::string path = (fs::canonical(folder, error) / "").string();
  struct Mount {
    std::string source;
    std::string point;
    std::string type;
  } holder;
  std::ifstream mounts("/proc/self/mounts");
  for (std::string line; std::getline(mounts, line);) {
    Mount mount;
    std::istringstream(line) >> mount.source >> mount.point >> mount.type;
    const bool holds = path.starts_with((fs::path(mount.point) / "").string());
    if (holds && mount.point.size() >= holder.point.size()) holder = mount;
  }
  if (holder.type.empty()) return "unknown";
  std::string text = std::format("{} on {}", holder.type, holder.source);
  if (!holder.source.starts_with("/dev/")) return text;
  const fs::path block = "/sys/class/block" / fs::canonical(holder.source, error).filename();
  // A partition lies inside its drive's folder.
  const fs::path drive = fs::exists(block / "partition", error) ? block / ".." : block;
  const std::string model = line_of(drive / "device/model");
  return model.empty() ? text : std::format("{} ({})", text, model);
}

std::string describe_cards(const queue::Snapshot& agent) {
  if (agent.backend == "cpu") return "none: the agent proves on the CPU";
  std::vector<std::string> cards;
  cards.reserve(agent.devices.size());
  for (const queue::Device& card : agent.devices) {
    cards.push_back(std::format("{} ({}{})", card.name, format_bytes(card.total_bytes),
                                card.state == "failed" ? ", failed" : ""));
  }
  return join(cards, ", ");
}

}  // namespace

std::vector<std::pair<std::string, std::string>> describe_setting(const std::string& runtime_dir,
                                                                  const std::string& params_dir) {
  const doctor::Kernel kernel = doctor::read_kernel("/", "");
  const auto report = try_read_queue(runtime_dir);
  const bool has_agent = report && report->state == queue::State::running;
  const std::string model = line_of("/proc/cpuinfo", "model name\t:");
  return {{"version", version::line()},
          {"agent", has_agent ? report->snapshot.version : "none that this user can see"},
          {"cards", has_agent ? describe_cards(report->snapshot) : "unknown"},
          {"driver", kernel.driver_version.empty() ? "none" : kernel.driver_version},
          {"processor", std::format("{}, {} threads", model, prover::thread_count())},
          {"memory", format_bytes(kernel.memory.total_bytes)},
          {"disk", describe_disk(params_dir)}};
}

}  // namespace sealant::cli
