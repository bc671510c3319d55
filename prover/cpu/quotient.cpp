#include "prover/cpu/quotient.h"

#include <algorithm>

#include "prover/bit_reversal.h"

namespace sealant::prover::cpu {
namespace {

using Butterfly = void (*)(Fr*, Fr*, const Fr*);

/// A tile of 2^12 values fits the second-level cache, and gets all its passes in one visit.
constexpr unsigned kLogTile = 12;

Fr coset_generator() { return from_integer(7); }

/// Butterflies `begin` to `end` of the pass that pairs values 2^level apart.
template <Butterfly butterfly>
void butterflies(Fr* values, const Fr* twiddles, unsigned level, std::size_t begin,
                 std::size_t end) {
  for (std::size_t i = begin; i < end; ++i) {
    const std::size_t block = i >> level;
    Fr* low = values + i + (block << level);
    butterfly(low, low + (std::size_t{1} << level), twiddles + block);
  }
}

template <Butterfly butterfly>
void whole_pass(const Steps& steps, std::span<Fr> values, const Fr* twiddles, unsigned level) {
  steps.run_ranges(values.size() / 2, [&](std::size_t begin, std::size_t end) {
    butterflies<butterfly>(values.data(), twiddles, level, begin, end);
  });
}

/// The passes that stay inside tiles of 2^levels values.
template <Butterfly butterfly>
void tile_passes(const Steps& steps, std::span<Fr> values, const Fr* twiddles, unsigned levels,
                 bool widest_first) {
  const std::size_t half = (std::size_t{1} << levels) / 2;
  steps.run(values.size() >> levels, half * levels, [&](std::size_t tile) {
    for (unsigned pass = 0; pass < levels; ++pass) {
      butterflies<butterfly>(values.data(), twiddles, widest_first ? levels - 1 - pass : pass,
                             tile * half, (tile + 1) * half);
    }
  });
}

}  // namespace

Quotient::Quotient(unsigned log_size)
    : log_size_(log_size),
      twiddles_(size() / 2),
      c_factor_(inverse(from_words({size()}) * (power(coset_generator(), size()) - kOne))),
      shift_(coset_generator(), log_size, inverse(from_words({size()}))),
      unshift_(inverse(coset_generator()), log_size, c_factor_) {
  const Powers roots(inverse(root_of_unity(log_size)), log_size);
  Steps().run_ranges(twiddles_.size(), [&](std::size_t begin, std::size_t end) {
    for (std::size_t i = begin; i < end; ++i) twiddles_[i] = roots[reversed(i, log_size - 1)];
  });
}

void Quotient::multiply(const Steps& steps, std::span<Fr> a, std::span<Fr> b) const {
  to_coset(steps, a);
  to_coset(steps, b);
  steps.run_ranges(size(), [&](std::size_t begin, std::size_t end) {
    for (std::size_t i = begin; i < end; ++i) blst_fr_mul(&a[i], &a[i], &b[i]);
  });
  interpolate(steps, a);
}

Fr Quotient::coefficient(std::uint32_t k, std::span<const Fr> product,
                         std::span<const Fr> c) const {
  // The coset's points came in reverse order, which negates the index of a coefficient.
  return (product[reversed(size() - k, log_size_)] * unshift_[k]) -
         (c[reversed(k, log_size_)] * c_factor_);
}

void Quotient::differentiate(const Steps& steps, std::span<Fr> values) const {
  interpolate(steps, values);
  steps.run_ranges(size(), [&](std::size_t begin, std::size_t end) {
    for (std::size_t i = begin; i < end; ++i) {
      values[i] = values[i] * from_words({reversed(i, log_size_)});
    }
  });
  evaluate(steps, values);
  std::reverse(values.begin() + 1, values.end());
}

void Quotient::to_coset(const Steps& steps, std::span<Fr> values) const {
  interpolate(steps, values);
  steps.run_ranges(size(), [&](std::size_t begin, std::size_t end) {
    for (std::size_t i = begin; i < end; ++i)
      values[i] = values[i] * shift_[reversed(i, log_size_)];
  });
  evaluate(steps, values);
}

// From natural to bit-reversed order.
void Quotient::interpolate(const Steps& steps, std::span<Fr> c) const {
  const unsigned tiled = std::min(log_size_, kLogTile);
  for (unsigned level = log_size_; level-- > tiled;) {
    whole_pass<blst_fr_ct_bfly>(steps, c, twiddles_.data(), level);
  }
  tile_passes<blst_fr_ct_bfly>(steps, c, twiddles_.data(), tiled, true);
}

// From bit-reversed to natural order.
void Quotient::evaluate(const Steps& steps, std::span<Fr> values) const {
  const unsigned tiled = std::min(log_size_, kLogTile);
  tile_passes<blst_fr_gs_bfly>(steps, values, twiddles_.data(), tiled, false);
  for (unsigned level = tiled; level < log_size_; ++level) {
    whole_pass<blst_fr_gs_bfly>(steps, values, twiddles_.data(), level);
  }
}

}  // namespace sealant::prover::cpu
