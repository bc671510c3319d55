// The stages of a split-radix transform over the group, which has a third fewer products of full
// width than one of radix 2.
//
// A stage cuts the points into groups, and pairs the halves of each. In radix 2, a pair (p, q) of
// group g would become p + T(g) q and p - T(g) q, where T(g) is the root to the power of g's bits
// reversed. In the next stage, groups 2 g and 2 g + 1 would multiply those by w = T(2 g) and i w,
// where i^2 = -1, if they are right points there.
//
// Here such a pair is *twisted*: it becomes w p + w^3 q and w p - w^3 q at once. That leaves only 1
// and i for the next stage, and i is a short scalar. A pair is twisted if its place in its group
// starts with an odd number of one bits, as both its points then come from pairs that were not.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "prover/butterflies.h"
#include "prover/field.h"

namespace sealant::prover::prepared {

class SplitRadixStage {
 public:
  enum class Kind : std::uint8_t { times_one, times_i, twisted };

  /// Pairs of one kind, so that a card's threads all have the same work.
  struct Step {
    Butterflies pairs;
    Kind kind;
    std::uint32_t first_group;
    double position;  ///< In the stage, from 0 to 1.
  };

  /// Of the inverse transform. No step has more than `products`, a power of two, or more scalars.
  SplitRadixStage(std::span<G1Affine> points, unsigned stage, std::size_t products);

  /// They can run in any order. In this one, steps that wait for the bus lie between those that
  /// compute.
  [[nodiscard]] const std::vector<Step>& steps() const { return steps_; }

  /// For the left and the right points of a step. Twisted pairs have an `index` for each run.
  [[nodiscard]] std::pair<Fr, Fr> scalars(const Step& step, std::size_t index) const;

 private:
  void add_steps(const Butterflies& pairs, Kind kind, std::size_t most_pairs);

  unsigned log_size_;
  Powers roots_;
  std::vector<Step> steps_;
};

}  // namespace sealant::prover::prepared
