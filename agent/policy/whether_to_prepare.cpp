#include "agent/policy/whether_to_prepare.h"

#include <algorithm>

#include "agent/format.h"
#include "io/base/text.h"
#include "prover/prepared/prepare.h"

namespace sealant::agent {
namespace {

using Step = PreparingChoice::Step;
using Obstacle = std::optional<PreparingChoice>;

constexpr unsigned kSectorsFirst = 3;
/// A RAM disk takes from other programs what the budget leaves them.
constexpr std::uint64_t kMostBytesInRam = 2 * kGiB;

PreparingChoice wait(std::string reason, std::string remedy = "") {
  return {Step::wait, std::move(reason), std::move(remedy)};
}

/// Work that has begun gives way only far below what let it start, so that a disk whose use swings
/// does not have it done over and over.
Obstacle lack_of_room(const std::string& folder, const CacheDisk& disk, std::uint64_t peak_bytes) {
  const std::uint64_t reserve = std::max(disk.total_bytes / 5, 20 * kGiB);
  const std::uint64_t least_reserve = std::max(disk.total_bytes / 20, 10 * kGiB);
  const std::uint64_t available = disk.free_bytes + disk.unfinished_bytes.value_or(0);
  if (available >= peak_bytes + (disk.unfinished_bytes ? least_reserve : reserve)) return {};
  return PreparingChoice{
      disk.unfinished_bytes ? Step::give_way : Step::wait,
      text("the disk of {} has {} free, and preparing takes {} and leaves {} for others", folder,
           format_bytes(available), format_bytes(peak_bytes), format_bytes(reserve)),
      text("free {} there, or set cache_dir to a folder on a larger disk",
           format_bytes(peak_bytes + reserve - available))};
}

Obstacle in_the_settings(const Config& config, const PreparingFacts& facts) {
  if (config.prepare == "off") return wait("the setting `prepare` is off");
  if (facts.on_cpu && facts.circuit.size->bytes() >= 32 * kGiB) {
    return wait("the agent proves on the CPU, where that would take days");
  }
  if (config.cache_dir.empty()) {
    return wait("the agent has no folder for prepared parameters", "set cache_dir");
  }
  if (facts.sizes) return {};
  return wait(text("{} has no sound file for it", config.params_dir),
              "put the file there, or set params_dir");
}

Obstacle on_the_disk(const std::string& folder, const PreparingFacts& facts) {
  if (!facts.disk) return wait(text("the agent is looking at {}", folder));
  if (!facts.disk->problem.empty()) {
    return wait(facts.disk->problem, "let the agent's user write there, or set cache_dir");
  }
  const std::uint64_t peak_bytes = prover::prepared::disk_to_prepare(*facts.sizes);
  if (Obstacle full = lack_of_room(folder, *facts.disk, peak_bytes)) return full;
  if (!facts.disk->in_ram || peak_bytes <= kMostBytesInRam) return {};
  return wait(text("{} is in RAM, of which it would take {}", folder, format_bytes(peak_bytes)),
              "set cache_dir to a folder on a disk");
}

Obstacle in_the_agent(const PreparingFacts& facts) {
  if (facts.stopped) return wait("it was stopped, until the agent restarts or is asked for it");
  if (facts.draining) return wait("the agent is draining");
  if (facts.wrong_digest) {
    return wait("its file does not have the published digest", "fetch the file again");
  }
  if (!facts.memory_problem.empty()) return wait(facts.memory_problem);
  if (facts.rest == 0) return {};
  const std::string next = text("the next attempt is in {}", format_duration(facts.rest));
  if (facts.failure.empty()) return wait("its new prepared file is not in use, and " + next);
  return wait(text("preparing failed ({}), and {}", facts.failure, next),
              "mend that, and reload the agent");
}

/// Each seal then reads L from that disk. A second is less than prepared bases save, and a quarter
/// is within the error of the measurement.
Obstacle in_the_speeds(const std::string& folder, const PreparingFacts& facts) {
  if (!facts.streams || facts.disk->holds_the_params) return {};
  if (!facts.speeds) return PreparingChoice{Step::measure, "the agent is measuring its disks"};
  const auto bytes = static_cast<double>(facts.sizes->l * sizeof(prover::G1Affine));
  const double seconds = bytes / facts.speeds->params;
  const double more = (bytes / facts.speeds->cache) - seconds;
  if (more <= std::max(1.0, seconds / 4)) return {};
  return wait(text("{} reads at {:.2f} GB/s and the parameters at {:.2f}, so a sector would wait "
                   "{:.0f} s longer for the disk",
                   folder, facts.speeds->cache / 1e9, facts.speeds->params / 1e9, more),
              "set cache_dir to a folder on the parameters' disk");
}

}  // namespace

PreparingChoice whether_to_prepare(const Config& config, const PreparingFacts& facts) {
  if (Obstacle found = in_the_settings(config, facts)) return *found;
  if (Obstacle found = on_the_disk(config.cache_dir, facts)) return *found;
  if (Obstacle found = in_the_agent(facts)) return *found;
  if (!facts.disk->unfinished_bytes) {
    if (facts.sectors < kSectorsFirst) {
      return wait(text("the agent starts on that after {} sectors, and has proved {}",
                       kSectorsFirst, facts.sectors));
    }
    if (Obstacle found = in_the_speeds(config.cache_dir, facts)) return *found;
  }
  return {Step::prepare, "another file is being prepared first"};
}

}  // namespace sealant::agent
