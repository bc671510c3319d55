// Products in Fr by a constant whose quotient is known: Shoup's method. It takes 78 wide products
// of limbs and 14 narrow ones, where Montgomery's takes 112 wide ones.
#pragma once

#include "cuda/field/montgomery.cuh"

namespace sealant::cuda {

/// A sum of products modulo 2^256, in two accumulators as in ProductSum.
class WrappingProductSum {
 public:
  SEALANT_INLINE explicit WrappingProductSum(const Fr& start) : sums_{start.limbs, {}} {}

  /// Adds x[from..] * y, for an even `from`.
  SEALANT_INLINE void add(const Fr& x, const Fr& y, int from = 0) {
    SEALANT_UNROLL
    for (int row = 0; row < kN; ++row) {
      add_chain(row, x, y.limbs[row], from);
      add_chain(row, x, y.limbs[row], from + 1);
    }
  }

  SEALANT_INLINE Fr result() {
    Fr sum{{sums_[0][0]}};
    SEALANT_UNROLL
    for (int i = 1; i < kN; ++i) sum.limbs[i] = carry_.add(sums_[0][i], sums_[1][i], i > 1);
    return sum;
  }

 private:
  static constexpr int kN = Fr::kLimbs;

  SEALANT_INLINE void add_chain(int row, const Fr& x, u32 y, int first) {
    auto& sum = sums_[(row + first) & 1];
    SEALANT_UNROLL
    for (int i = first; row + i < kN; i += 2) {
      if (row + i + 1 < kN) {
        carry_.add_product(sum[row + i], sum[row + i + 1], x.limbs[i], y, i > first);
      } else {
        carry_.add_low_product(sum[row + i], x.limbs[i], y, i > first);
      }
    }
  }

  std::array<std::array<u32, kN>, 2> sums_;
  Carry carry_;
};

/// w 2^256 = quotient r + (w's Montgomery form), which gives the quotient with no division.
SEALANT_INLINE FrConstant to_constant(const Fr& montgomery) {
  constexpr Fr kMinusInverse{{0xffffffff, 0xfffffffe, 0xfffe5bfd, 0x53ba5bff, 0x0004ec06,
                              0x181b2c17, 0xd7bf2839, 0x3d443ab0}};
  WrappingProductSum quotient({});
  quotient.add(kMinusInverse, montgomery);
  return {to_integer(montgomery), quotient.result()};
}

/// Both y and the result are lazy, and in the same form.
SEALANT_HOT Fr lazy_product(const FrConstant& w, const Fr& y) {
  // The six lowest columns are left out. They change the quotient by less than 2^-29, and a lazy y
  // leaves room for 0.09.
  constexpr int kFirstColumn = 6;
  ProductSum<Fr> upper;
  SEALANT_UNROLL
  for (int row = 0; row < Fr::kLimbs; ++row) {
    upper.add_row(row, w.quotient, y.limbs[row], false, kFirstColumn - row);
  }
  const Fr quotient = upper.upper_half(kFirstColumn);

  // The two lowest limbs of -r are 2^32 - 1 and 0, which need no multiplier.
  constexpr Fr kMinusModulus{{0xffffffff, 0x00000000, 0x0001a401, 0xac425bfd, 0xf65e27fa,
                              0xccc627f7, 0xd66282b7, 0x8c1258ac}};
  Fr shifted{};
  SEALANT_UNROLL
  for (int i = 1; i < Fr::kLimbs; ++i) shifted.limbs[i] = quotient.limbs[i - 1];
  WrappingProductSum rest(wrapping_difference(shifted, quotient));
  rest.add(w.value, y);
  rest.add(kMinusModulus, quotient, 2);
  return rest.result();
}

}  // namespace sealant::cuda
