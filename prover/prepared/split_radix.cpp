#include "prover/prepared/split_radix.h"

#include <algorithm>
#include <bit>

#include "prover/bit_reversal.h"

namespace sealant::prover::prepared {

SplitRadixStage::SplitRadixStage(std::span<G1Affine> points, unsigned stage, std::size_t products)
    : log_size_(std::countr_zero(points.size())),
      roots_(inverse(root_of_unity(log_size_)), log_size_) {
  constexpr std::uint32_t kAllShare = 31;
  const std::uint32_t log_gap = log_size_ - 1 - stage;
  const std::size_t gap = std::size_t{1} << log_gap;
  // The places that start with so many ones are one run in each group.
  for (std::uint32_t ones = 0; ones <= log_gap; ++ones) {
    G1Affine* const first = points.data() + gap - (gap >> ones);
    const std::uint32_t log_run = log_gap - std::min(ones + 1, log_gap);
    const std::uint32_t count = 1U << (log_run + stage);
    if (ones % 2 != 0) {
      add_steps({first, count, log_gap, log_run, log_gap + 1, log_run}, Kind::twisted,
                products / 2);
      continue;
    }
    Butterflies of_even_groups{
        first, std::max(count / 2, 1U << log_run), log_gap, log_run, log_gap + 2, kAllShare};
    add_steps(of_even_groups, Kind::times_one, products);
    if (stage == 0) continue;
    Butterflies of_odd_groups = of_even_groups;
    of_odd_groups.points += 2 * gap;
    add_steps(of_odd_groups, Kind::times_i, products);
  }
  // Each kind is spread evenly over the stage.
  std::ranges::stable_sort(steps_, {}, &Step::position);
}

void SplitRadixStage::add_steps(const Butterflies& pairs, Kind kind, std::size_t most_pairs) {
  Step step{pairs, kind, 0, 0};
  step.pairs.count = static_cast<std::uint32_t>(std::min<std::size_t>(pairs.count, most_pairs));
  for (std::uint32_t first = 0; first < pairs.count; first += step.pairs.count) {
    step.pairs.points = pairs.left(first);
    step.first_group = first >> pairs.log_run;
    step.position = (first + (step.pairs.count / 2.0)) / pairs.count;
    steps_.push_back(step);
  }
}

std::pair<Fr, Fr> SplitRadixStage::scalars(const Step& step, std::size_t index) const {
  if (step.kind == Kind::times_one) return {kOne, kOne};
  if (step.kind == Kind::times_i) return {kOne, roots_[1U << (log_size_ - 2)]};
  const Fr w = roots_[reversed(2 * (step.first_group + index), log_size_ - 1)];
  return {w, w * w * w};
}

}  // namespace sealant::prover::prepared
