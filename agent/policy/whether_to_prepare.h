// Whether the agent prepares a seal's file by itself, and why not. Values in, decisions out.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "agent/config/config.h"
#include "prover/filecoin/facts.h"
#include "prover/srs.h"

namespace sealant::agent {

/// `cache_dir`, as it bears on one file.
struct CacheDisk {
  std::string problem;  ///< Why it cannot be written to.
  std::uint64_t total_bytes = 0;
  std::uint64_t free_bytes = 0;
  bool in_ram = false;
  bool holds_the_params = false;
  std::optional<std::uint64_t> unfinished_bytes;  ///< What an unfinished file takes of it.
};

/// In bytes a second.
struct DiskSpeeds {
  double params = 0;
  double cache = 0;
};

struct PreparingFacts {
  filecoin::Circuit circuit;
  bool on_cpu = false;
  bool draining = false;
  bool stopped = false;  ///< By `sealant params prepare --stop`.

  std::optional<prover::SrsSizes> sizes;  ///< Of its file in the params folder, if that is sound.
  bool wrong_digest = false;
  std::string memory_problem;

  unsigned sectors = 0;  ///< Proved without prepared bases.
  bool streams = true;   ///< Whether the last of those read from the disk.
  /// Until the next attempt, and why the last one failed, if it did.
  Nanoseconds rest = 0;
  std::string failure;

  std::optional<CacheDisk> disk;
  std::optional<DiskSpeeds> speeds;

  /// Whether anyone would want to know why it is not prepared.
  [[nodiscard]] bool in_use() const { return sectors != 0 || (disk && disk->unfinished_bytes); }
};

struct PreparingChoice {
  enum class Step : std::uint8_t {
    wait,
    give_way,  ///< Delete the unfinished file.
    measure,   ///< The disks' speeds.
    prepare,
  };

  Step step = Step::wait;
  std::string reason;  ///< Why it is not prepared.
  std::string remedy;  ///< Empty if there is nothing to mend.
};

PreparingChoice whether_to_prepare(const Config& config, const PreparingFacts& facts);

}  // namespace sealant::agent
