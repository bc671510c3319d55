// G1 for work that is mostly doublings, over either form of Fp. The formulas are complete.
//
// A point has w = 2 y in the place of y, which spares most small multiples. The formulas hold on
// every curve w^2 = 4 x^3 + c. No result sums more than two products, or four addends, so the
// bounds of base z cover them for any digits.
#pragma once

#include "cuda/field/base_z.cuh"

namespace sealant::cuda {

/// The identity is (0, 0).
template <class F>
struct AffineW {
  F x, w;
};

/// (x / z^2, w / z^3). z is lazy, and zero for the identity.
template <class F>
struct JacobianW {
  F x, w, z;
};

/// a * b + c * c
SEALANT_INLINE Fp product_plus_square(const Fp& a, const Fp& b, const Fp& c) {
  return product_sum(a, b, c, c);
}

SEALANT_HOT FpZ product_plus_square(const FpZ& a, const FpZ& b, const FpZ& c) {
  // A square must be the first term of its columns.
  return carry(base_z::multiply(base_z::Square{c}, base_z::Product{a, b}));
}

template <class F>
SEALANT_INLINE JacobianW<F> jacobian(const AffineW<F>& p) {
  return {p.x, p.w, choose(is_zero(p.w), F::zero(), F::one())};
}

/// The coordinates of the same point, over a z that is `factor` times as large.
template <class F>
SEALANT_INLINE AffineW<F> scaled(const AffineW<F>& p, const F& factor) {
  const F squared = called_product(factor, factor);
  return {called_product(p.x, squared), called_product(p.w, called_product(squared, factor))};
}

/// -2 p, whose w is a sum of products rather than a difference. Three products and four squares.
template <class F>
SEALANT_INLINE JacobianW<F> minus_twice(const JacobianW<F>& p) {
  const F z = lazy_product(p.w, p.z);
  const F ww = square(p.w);
  const F s = p.x * ww;
  const F xx = square(p.x);
  const F slope = add_up(xx, plus<2>(xx));
  const F x = square_plus(slope, minus<2>(s));
  return {x, product_plus_square(slope, add_up(x, plus(x), minus<2>(s)), ww), z};
}

/// In place, as is called_add: copies would outgrow the stack that the driver keeps for a thread.
template <class F>
SEALANT_CALLED void called_double(JacobianW<F>& p) {
  p = minus_twice<F>({p.x, negate_if(true, p.w), p.z});
}

/// For a `p` that is not the identity. Its eleven products are calls, so that a loop of it and a
/// doubling fits the instruction cache.
template <class F>
SEALANT_INLINE void add(JacobianW<F>& sum, const AffineW<F>& p, bool subtract) {
  if (is_zero(sum.z)) {
    sum = {p.x, negate_if(subtract, p.w), F::one()};
    return;
  }
  const F zz = called_product(sum.z, sum.z);
  const F dx = add_up(called_product(p.x, zz), minus(sum.x));
  // If `subtract`, this is the negative of the difference.
  const F dw = add_up(called_product(p.w, called_product(zz, sum.z)), with_sign(!subtract, sum.w));
  // For opposite points, the formulas leave z zero.
  if (may_be_zero(dx) && is_zero(dx) && is_zero(dw)) [[unlikely]] {
    JacobianW<F> in_memory = sum;
    called_double(in_memory);
    sum = in_memory;
    return;
  }
  const F step = add_up(dx, plus(dx));
  sum.z = called_product(sum.z, step);
  const F step2 = called_product(step, step);
  const F cubic = called_product(dx, step2);
  const F q = called_product(sum.x, step2);
  sum.x = add_up(called_product(dw, dw), minus(cubic), minus<2>(q));
  const F run = add_up(choose(subtract, q, sum.x), minus(choose(subtract, sum.x, q)));
  sum.w =
      add_up(F::zero(), minus<2>(called_product(dw, run)), minus<2>(called_product(sum.w, cubic)));
}

/// For any `p`.
template <class F>
SEALANT_CALLED void called_add(JacobianW<F>& sum, const AffineW<F>& p, bool subtract) {
  if (!is_zero(p.w)) add(sum, p, subtract);
}

}  // namespace sealant::cuda
