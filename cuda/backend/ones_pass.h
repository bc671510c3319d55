// The sums of L, A and B over the variables that are one, for many partitions in one pass. Each
// base is added once, to the bucket named by the partitions in which its variable is one.
//
// The pass goes round the sections in stretches, and a partition that joins is served from the next
// stretch on. With memory of its own it runs between the steps of the quotients, as the bases
// arrive. Then a slow disk delays a sector's proofs, but does not idle the card.
#pragma once

#include <deque>
#include <map>
#include <optional>
#include <vector>

#include "cuda/backend/sections.h"
#include "prover/backend.h"

namespace sealant::cuda {

class OnesPass {
 public:
  OnesPass(CardState& card, const Layout& layout, Sections& sections);

  [[nodiscard]] std::optional<u32> free_plane() const;
  /// Whether every plane waits for the pass. One that is done comes free without it.
  [[nodiscard]] bool is_full() const;
  /// The plane is written, or will be by work that is queued.
  void join(u32 plane, bool with_b_g1);
  /// Has the pass run for those that have joined. Until then they only share the runs for others.
  void make_due();

  /// Queues the sums over the next stretch if it has arrived, and asks for more. Never waits long.
  /// One at a time, as a WinningPoSt waits for all that is queued.
  void advance();
  /// Waits a moment for the next stretch, as Stepper::poll does.
  bool poll();

  [[nodiscard]] bool done(u32 plane) const { return members_.at(plane).owed_count == 0; }
  /// Adds the plane's sums so far to `sums`, and frees it.
  void leave(u32 plane, prover::QuerySums& sums);

 private:
  struct Member {
    std::vector<bool> owed;  ///< By stretch.
    std::size_t owed_count = 0;
    bool due = false;
    prover::QuerySums sums{};
  };
  /// Two stretches take turns in the card's buffers.
  struct Turn {
    std::size_t slot;
    std::size_t stretch;
    std::optional<Upload> upload;
  };
  /// A sum that the card was asked for.
  struct Pending {
    const Msm* msm;
    Query query;
    u32 number;  ///< Among the sums of that MSM.
    u32 plane;
  };

  [[nodiscard]] bool wanted(std::size_t stretch, bool only_due) const;
  void follow_other_readers();
  void read_ahead();
  void request();
  void sum(const Turn& turn);
  void collect(std::size_t slot);

  CardState& card_;
  const Layout& layout_;
  Sections& sections_;
  Uploader uploader_;
  std::vector<prover::BaseRange> stretches_;
  std::size_t position_ = 0;  ///< Where it looks for the next stretch to ask for.
  std::map<u32, Member> members_;
  std::deque<Turn> turns_;
  std::size_t next_slot_ = 0;
  std::array<std::vector<Pending>, 2> pending_;
};

}  // namespace sealant::cuda
