// Butterflies on lazy values, and their twiddles: FrConstant, or Fr in Montgomery form.
#pragma once

#include <type_traits>

#include "cuda/field/memory.cuh"
#include "cuda/field/shoup.cuh"
#include "cuda/ntt/ntt.h"

namespace sealant::cuda {

SEALANT_INLINE Fr twice_modulus() {
  return {{0x00000002, 0xfffffffe, 0xfffcb7fd, 0xa77b4805, 0x1343b00a, 0x6673b010, 0x533afa90,
           0xe7db4ea6}};
}

/// Fr has no spare bit beyond a lazy value's, so the sign is the borrow.
SEALANT_INLINE Fr difference_modulo_2r(const Fr& a, const Fr& b) {
  Fr rest;
  Carry carry;
  SEALANT_UNROLL
  for (int i = 0; i < Fr::kLimbs; ++i)
    rest.limbs[i] = carry.subtract(a.limbs[i], b.limbs[i], i > 0);
  if (carry.subtract(0, 0, true) != 0) rest = wrapping_sum(rest, twice_modulus());
  return rest;
}

SEALANT_INLINE Fr sum_modulo_2r(const Fr& a, const Fr& b) {
  Fr sum = wrapping_difference(b, twice_modulus());
  Carry carry;
  SEALANT_UNROLL
  for (int i = 0; i < Fr::kLimbs; ++i) sum.limbs[i] = carry.add(sum.limbs[i], a.limbs[i], i > 0);
  if (carry.add(0, 0, true) == 0) sum = wrapping_sum(sum, twice_modulus());
  return sum;
}

/// Downwards, the twiddle's negated inverse: that flips the number's bits below its highest.
template <class Twiddle, bool kUpwards>
SEALANT_INLINE Twiddle load_twiddle(const Twiddles& twiddles, u32 number) {
  if (!kUpwards) number ^= 0x7fffffffU >> leading_zeros(number | 1);
  if constexpr (std::is_same_v<Twiddle, FrConstant>) {
    const FrConstant* const constant = twiddles.constants + number;
    return {load_constant(&constant->value), load_constant(&constant->quotient)};
  } else {
    const Fr low = load_constant(twiddles.table + (number & ((1U << twiddles.log_table) - 1)));
    const u32 high = number >> twiddles.log_table;
    return high == 0 ? low : low * load_constant(twiddles.multiples + high);
  }
}

/// Twiddle number 0 is one.
template <bool kUpwards, class Twiddle>
SEALANT_INLINE void butterfly(Fr& x, Fr& y, u32 number, const Twiddle& by) {
  const Fr left = x;
  if constexpr (kUpwards) {
    const Fr right = number == 0 ? y : lazy_product(by, y);
    x = sum_modulo_2r(left, right);
    y = difference_modulo_2r(left, right);
  } else {
    x = sum_modulo_2r(left, y);
    y = number == 0 ? difference_modulo_2r(left, y)
                    : lazy_product(by, difference_modulo_2r(y, left));
  }
}

}  // namespace sealant::cuda
