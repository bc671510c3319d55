// Fp2, with Fp's operations, so that one set of curve formulas serves G1 and G2.
// Its "lazy" results are all reduced.
#pragma once

#include "cuda/field/inverse.cuh"
#include "cuda/field/montgomery.cuh"

namespace sealant::cuda {

SEALANT_INLINE bool is_zero(const Fp2& a) { return is_zero(a.c0) && is_zero(a.c1); }
SEALANT_INLINE Fp2 operator+(const Fp2& a, const Fp2& b) { return {a.c0 + b.c0, a.c1 + b.c1}; }
SEALANT_INLINE Fp2 operator-(const Fp2& a, const Fp2& b) { return {a.c0 - b.c0, a.c1 - b.c1}; }

SEALANT_INLINE Fp2 choose(bool first, const Fp2& a, const Fp2& b) {
  return {choose(first, a.c0, b.c0), choose(first, a.c1, b.c1)};
}

SEALANT_INLINE Fp2 negate_if(bool negate, const Fp2& a) {
  return {negate_if(negate, a.c0), negate_if(negate, a.c1)};
}

/// Four products and two reductions cost as much as Karatsuba's three and three, with no sums.
SEALANT_CALLED Fp2 operator*(Fp2 a, Fp2 b) {
  return {product_difference(a.c0, b.c0, a.c1, b.c1), product_sum(a.c0, b.c1, a.c1, b.c0)};
}

SEALANT_CALLED Fp2 square(Fp2 a) {
  return {wrapping_sum(a.c0, a.c1) * lazy_difference(a.c0, a.c1), wrapping_sum(a.c0, a.c0) * a.c1};
}

SEALANT_CALLED Fp2 inverse(Fp2 a) {
  const Fp2 conjugate{a.c0, negate_if(true, a.c1)};
  return conjugate * Fp2{inverse((a * conjugate).c0), {}};
}

SEALANT_INLINE Fp2 reduce(const Fp2& a) { return a; }
SEALANT_INLINE Fp2 lazy_product(const Fp2& a, const Fp2& b) { return a * b; }
SEALANT_INLINE Fp2 lazy_square(const Fp2& a) { return square(a); }
SEALANT_INLINE Fp2 lazy_difference(const Fp2& a, const Fp2& b) { return a - b; }

SEALANT_INLINE Fp2 product_difference(const Fp2& a, const Fp2& b, const Fp2& c, const Fp2& d) {
  return (a * b) - (c * d);
}

}  // namespace sealant::cuda
