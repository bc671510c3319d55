// A partition's sums over L, A and B. In a witness that is mostly bits they cover only the other
// values, and the ones are left for cuda/backend/ones_pass.h.
#pragma once

#include <memory>

#include "cuda/backend/sections.h"
#include "prover/backend.h"
#include "prover/bases/selection.h"

namespace sealant::cuda {

class VariableSums {
 public:
  VariableSums(CardState& card, const Layout& layout, const prover::Srs& srs, Sections& sections)
      : card_(card), stepper_(card.stepper), layout_(layout), srs_(srs), sections_(sections) {}

  /// Whether the card has the partition's densities. Others would spoil the sums under way.
  [[nodiscard]] bool has_densities_of(const prover::Partition& partition) const;
  void load_densities(const prover::Partition& partition);

  /// Queues the expansion of the open witness, and puts its ones in this plane.
  void classify(u32 plane);
  /// Starts the sums. Returns whether the ones are left out.
  bool start(const prover::Partition& partition);
  /// Waits for them.
  [[nodiscard]] prover::QuerySums result() const;

 private:
  void count(const u32* left, const u32* right, const RankedBits& set, std::size_t place);
  void load_selection();
  void load_selected_bases();
  void select_others(const prover::Partition& partition);

  CardState& card_;
  Stepper& stepper_;
  const Layout& layout_;
  const prover::Srs& srs_;
  Sections& sections_;
  std::shared_ptr<const prover::Selection> selection_;  ///< The card reads it.
  Classes classes_;
  bool with_b_g1_ = true;
};

/// Where a query's sum goes.
template <class Use>
void with_sum_of(Query query, prover::QuerySums& sums, const Use& use) {
  if (query == Query::b_g2) {
    use(sums.b_g2);
  } else {
    use(query == Query::a ? sums.a : query == Query::b_g1 ? sums.b_g1 : sums.h_and_l);
  }
}

}  // namespace sealant::cuda
