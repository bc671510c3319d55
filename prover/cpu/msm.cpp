#include "prover/cpu/msm.h"

#include <algorithm>
#include <cstdlib>
#include <utility>

#include "prover/cpu/buckets.h"

namespace sealant::prover::cpu {
namespace {

/// One batched addition, in products of the scalar field.
template <class Affine>
constexpr std::size_t kAdditionCost = sizeof(Affine) == sizeof(G1Affine) ? 16 : 48;

/// Wider windows' buckets fall out of the cache.
constexpr unsigned kWidestWindow = 16;
/// From this width on, folding the buckets pays for its inversions.
constexpr unsigned kFoldedWindow = 8;

/// The width with the fewest additions.
unsigned window_width(std::size_t terms, unsigned bits) {
  const auto additions = [=](unsigned width) {
    const std::size_t per_bucket = width < kFoldedWindow ? 5 : 2;
    return SignedScalar::digit_count(width, bits) * (terms + (per_bucket << (width - 1)));
  };
  unsigned best = 2;
  for (unsigned width = 3; width <= kWidestWindow; ++width) {
    if (additions(width) < additions(best)) best = width;
  }
  return best;
}

template <class Affine>
void double_times(Point<Affine>& point, unsigned times) {
  for (unsigned i = 0; i < times; ++i) Curve<Affine>::twice(&point, &point);
}

/// 1 * bucket[first] + 2 * bucket[first + 1] + ..., by running sums.
template <class Affine>
Point<Affine> weighted_sum(const Buckets<Affine>& buckets, std::uint32_t first, std::uint32_t end) {
  Point<Affine> running{};
  Point<Affine> total{};
  for (std::uint32_t i = end; i-- > first;) {
    if (const Affine* sum = buckets.sum(i)) Curve<Affine>::add_affine(&running, &running, sum);
    total = total + running;
  }
  return total;
}

/// The same over all of 2^log_count buckets. Seen as a matrix, they are first summed by columns and
/// by rows, in cheap batched additions; only those few sums are weighted.
template <class Affine>
Point<Affine> folded_weighted_sum(const Buckets<Affine>& buckets, unsigned log_count) {
  const unsigned log_columns = log_count / 2;
  const std::uint32_t columns = 1U << log_columns;
  const std::uint32_t rows = 1U << (log_count - log_columns);
  Buckets<Affine> folded(columns + rows);
  for (std::uint32_t i = 0; i < columns * rows; ++i) {
    if (const Affine* sum = buckets.sum(i)) {
      folded.add(i % columns, *sum);
      folded.add(columns + (i / columns), *sum);
    }
  }
  folded.settle();
  Point<Affine> by_row = weighted_sum(folded, columns + 1, columns + rows);
  double_times<Affine>(by_row, log_columns);
  return by_row + weighted_sum(folded, 0, columns);
}

/// The sum of each base times its scalar's digit in one window.
template <class Affine>
Point<Affine> window_sum(std::span<const typename Msm<Affine>::Term> terms, unsigned window,
                         unsigned width) {
  constexpr std::size_t kAhead = 4;
  const std::uint32_t count = 1U << (width - 1);
  Buckets<Affine> buckets(count);
  for (std::size_t i = 0; i < terms.size(); ++i) {
    if (i + kAhead < terms.size()) {
      const auto& coming = terms[i + kAhead];
      buckets.prefetch((std::abs(coming.scalar.digit(window, width)) - 1) & (count - 1));
      __builtin_prefetch(&coming.base->x);
      __builtin_prefetch(&coming.base->y);
    }
    const std::int32_t digit = terms[i].scalar.digit(window, width);
    if (digit != 0) buckets.add(std::abs(digit) - 1, *terms[i].base, digit < 0);
  }
  buckets.settle();
  return width < kFoldedWindow ? weighted_sum(buckets, 0, count)
                               : folded_weighted_sum(buckets, width - 1);
}

/// The `index`th of `parts` nearly equal parts.
template <class T>
std::span<const T> part_of(const std::vector<T>& all, std::size_t index, std::size_t parts) {
  return {all.data() + (all.size() * index / parts),
          all.data() + (all.size() * (index + 1) / parts)};
}

}  // namespace

template <class Affine>
Point<Affine> Msm<Affine>::finish() {
  if (!ones_.empty()) sum_ones();
  if (!terms_.empty()) sum_terms();
  return sum_;
}

template <class Affine>
void Msm<Affine>::sum_ones() {
  constexpr std::size_t kPerTask = 1 << 13;
  std::vector<Point<Affine>> sums(divide_up(ones_.size(), kPerTask));
  steps_.run(sums.size(), kPerTask * kAdditionCost<Affine>, [&](std::size_t task) {
    Buckets<Affine> bucket(1);
    for (const Affine* base : part_of(ones_, task, sums.size())) bucket.add(0, *base);
    bucket.settle();
    sums[task] = weighted_sum(bucket, 0, 1);
  });
  for (const auto& sum : sums) sum_ = sum_ + sum;
  ones_.clear();
}

template <class Affine>
void Msm<Affine>::sum_terms() {
  const unsigned bits = std::exchange(bits_, 0);
  // One task a window; where that would leave cores idle, one for each part of the terms too.
  const std::size_t parts = std::max<std::size_t>(
      1, thread_count() / SignedScalar::digit_count(window_width(terms_.size(), bits), bits));
  const std::size_t per_task = divide_up(terms_.size(), parts);
  const unsigned width = window_width(per_task, bits);
  const unsigned windows = SignedScalar::digit_count(width, bits);

  std::vector<Point<Affine>> sums(windows * parts);
  steps_.run(sums.size(), per_task * kAdditionCost<Affine>, [&](std::size_t task) {
    sums[task] = window_sum<Affine>(part_of(terms_, task % parts, parts),
                                    static_cast<unsigned>(task / parts), width);
  });
  Point<Affine> total{};
  for (std::size_t window = windows; window-- > 0;) {
    double_times<Affine>(total, width);
    for (std::size_t part = 0; part < parts; ++part) total = total + sums[(window * parts) + part];
  }
  sum_ = sum_ + total;
  terms_.clear();
}

template class Msm<G1Affine>;
template class Msm<G2Affine>;

}  // namespace sealant::prover::cpu
