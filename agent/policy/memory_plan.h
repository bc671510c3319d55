// How the host's budget is shared out. Values in, decisions out.
//
// An SRS proves in any amount of memory, only faster in more. So everything else is served first,
// and the files divide what is left. Nothing ever waits for a job to give an SRS's memory back.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "agent/policy/turns.h"

namespace sealant::agent {

enum class LoadState : std::uint8_t { absent, loading, loaded, unloading };

/// An open parameter file.
struct FileWish {
  std::uint64_t bytes = 0;       ///< All of its points.
  std::uint64_t ring_bytes = 0;  ///< What lets it stream at the disk's speed.
  std::uint64_t hot_bytes = 0;   ///< With that, what a seal reads for each partition.
  std::uint64_t held_bytes = 0;
  std::optional<Rank> demand;  ///< Of the first job or preload that wants it.
  Nanoseconds last_used = 0;
  bool kept = false;       ///< For WinningPoSt.
  bool preloaded = false;  ///< By the `preload` setting.
};

/// Something that needs all of its memory or none: a job's vanilla proofs, or preparing.
struct UserWish {
  LoadState state = LoadState::absent;
  std::uint64_t bytes = 0;
  std::optional<Rank> demand;
  bool background = false;  ///< It gets only what nothing else would use.
  bool has_turn = false;    ///< Of such work: it may take the place of a seal's H.
};

enum class UserStep : std::uint8_t { none, load, wait, evict };

class MemoryUser {
 public:
  virtual ~MemoryUser() = default;

  [[nodiscard]] virtual UserWish wish() const = 0;
  virtual void follow(UserStep step) = 0;
};

struct MemoryWishes {
  std::uint64_t budget_bytes = 0;
  /// The part of the budget for all but preloaded files.
  std::uint64_t shared_bytes = 0;
  std::uint64_t ring_bytes = 0;     ///< Is always left for an SRS to stream through.
  std::uint64_t vanilla_bytes = 0;  ///< Is always left for vanilla proofs.
  std::uint64_t leaving_bytes = 0;  ///< On their way back to the system.

  std::uint64_t pool_bytes = 0;
  std::uint64_t pool_needed_bytes =
      0;  ///< What it cannot give up, and what its first request adds.

  std::vector<FileWish> files;
  std::vector<UserWish> users;
};

struct FileShare {
  std::uint64_t due_bytes = 0;
  std::uint64_t allowed_bytes = 0;  ///< Less while others have yet to give memory back.
};

struct MemoryPlan {
  std::vector<FileShare> files;
  std::vector<UserStep> users;
  std::uint64_t pool_limit_bytes = 0;  ///< Free segments beyond this go.
  std::uint64_t pool_most_bytes = 0;   ///< What the pool could have, once the files gave way.
  std::uint64_t pool_room_bytes = 0;   ///< What it may grow by now.
  /// Whether some memory is due to one and still held by another.
  bool shifting = false;
};

MemoryPlan plan_memory(const MemoryWishes& wishes);

}  // namespace sealant::agent
