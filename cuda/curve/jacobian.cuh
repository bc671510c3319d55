// G1 in Jacobian form, for work that is mostly doublings. The formulas are complete, and z is lazy.
#pragma once

#include "cuda/curve/point.cuh"

namespace sealant::cuda {

/// Four products and three squares, where Xyzz takes six and three.
SEALANT_INLINE Jacobian<Fp> twice(const Jacobian<Fp>& p) {
  const Fp z = lazy_product(wrapping_sum(p.y, p.y), p.z);
  const Fp yy = square(p.y);
  const Fp yy2 = yy + yy;
  const Fp yy4 = wrapping_sum(yy2, yy2);
  const Fp s = p.x * yy4;
  const Fp xx = square(p.x);
  const Fp m = xx + xx + xx;
  const Fp x = square(m) - s - s;
  return {x, product_difference(m, lazy_difference(s, x), yy2, yy4), z};
}

SEALANT_CALLED Jacobian<Fp> called_twice(Jacobian<Fp> p) { return twice(p); }

/// For a `p` that is not the identity.
SEALANT_INLINE void add(Jacobian<Fp>& sum, const Affine<Fp>& p) {
  if (is_zero(sum.z)) {
    sum = {p.x, p.y, Fp::one()};
    return;
  }
  const Fp zz = lazy_square(sum.z);
  const Fp dx = (p.x * zz) - sum.x;
  const Fp dy = (p.y * lazy_product(zz, sum.z)) - sum.y;
  if (is_zero(dx)) {
    sum = is_zero(dy) ? called_twice(sum) : Jacobian<Fp>{};
    return;
  }
  sum.z = lazy_product(sum.z, dx);
  const Fp dx2 = lazy_square(dx);
  const Fp dx3 = dx * dx2;
  const Fp q = sum.x * dx2;
  sum.x = square(dy) - dx3 - q - q;
  sum.y = product_difference(dy, lazy_difference(q, sum.x), sum.y, dx3);
}

SEALANT_INLINE Xyzz<Fp> to_xyzz(const Jacobian<Fp>& p) {
  const Fp zz = lazy_square(p.z);
  return {p.x, p.y, zz, lazy_product(zz, p.z)};
}

}  // namespace sealant::cuda
