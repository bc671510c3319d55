// When preparing may take the place of a seal's H, and time on the card. Values in, decisions out.
//
// A turn begins on an idle node, and ends with the first seal. A node that is never idle owes it a
// tenth of its time: such a turn goes on beside the seals until its work is saved. A WindowPoSt
// ends any turn. A WinningPoSt has memory of its own, so it ends none.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "io/base/units.h"
#include "ipc/statement.h"

namespace sealant::agent {

/// Only tests change these.
struct PreparingRules {
  std::vector<filecoin::Kind> kinds = {filecoin::Kind::porep, filecoin::Kind::snap};
  Nanoseconds idle_time = 60 * kSecond;  ///< Before a turn.
  /// Between two saves, and so the least that a turn beside seals takes.
  Nanoseconds turn = 120 * kSecond;
  /// Beside seals. Curio gives a proof twice as long.
  Nanoseconds longest_turn = 900 * kSecond;
};

/// The classes that have an open job.
struct OpenJobs {
  bool seal = false;
  bool window_post = false;
  bool winning_post = false;
};

class PreparingTurns {
 public:
  PreparingTurns(PreparingRules rules, Nanoseconds now);

  /// For work that an operator waits for: it is owed a turn now, and half of the time.
  void hasten(Nanoseconds now);
  /// All work so far is on the disk.
  void note_saved(Nanoseconds now);
  /// Whether preparing has the turn. Call after each round of events.
  bool advance(Nanoseconds now, const OpenJobs& jobs);

 private:
  struct Turn {
    Nanoseconds counted_until = 0;
    std::optional<Nanoseconds> saved_at;
    std::optional<Nanoseconds> beside_seals_since;
  };

  [[nodiscard]] bool goes_on_beside_seals(Nanoseconds now);
  void count_time(Nanoseconds now);
  void end(Nanoseconds now);

  PreparingRules rules_;
  std::uint32_t one_in_;  ///< Its share of the time.
  Nanoseconds owed_at_;
  Nanoseconds idle_since_;
  /// A turn that saves nothing costs the seals a read of H, so each one doubles the next wait.
  unsigned idle_turns_lost_ = 0;
  unsigned overruns_ = 0;
  std::optional<Turn> turn_;
};

}  // namespace sealant::agent
