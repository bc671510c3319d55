// Points of G1 (over Fp) and G2 (over Fp2). Every formula here is complete: keys hold equal points,
// opposite points and the identity.
#pragma once

#include "cuda/field/fp2.cuh"
#include "cuda/field/memory.cuh"

namespace sealant::cuda {

/// The identity is all zeros. No other point has y = 0, as both curves have odd order.
template <class F>
struct Affine {
  F x, y;
};

/// (x / zz, y / zzz), where zz^3 = zzz^2. Both are lazy, and zero for the identity.
template <class F>
struct Xyzz {
  F x, y, zz, zzz;
};

/// (x / z^2, y / z^3): the form that blst takes.
template <class F>
struct Jacobian {
  F x, y, z;
};

template <class F>
SEALANT_INLINE Affine<F> load_point(const Affine<F>* source) {
  return {load_constant(&source->x), load_constant(&source->y)};
}

template <class F>
SEALANT_INLINE Xyzz<F> load_point(const Xyzz<F>* source) {
  return {load(&source->x), load(&source->y), load(&source->zz), load(&source->zzz)};
}

template <class F>
SEALANT_INLINE void store_point(Xyzz<F>* target, const Xyzz<F>& point) {
  store(&target->x, point.x);
  store(&target->y, point.y);
  store(&target->zz, point.zz);
  store(&target->zzz, point.zzz);
}

template <class F>
SEALANT_CALLED Xyzz<F> twice(Xyzz<F> p) {
  const F u = p.y + p.y;
  const F v = lazy_square(u);
  const F w = lazy_product(u, v);
  const F s = p.x * v;
  const F xx = square(p.x);
  const F m = xx + xx + xx;
  const F x = square(m) - s - s;
  return {x, product_difference(m, lazy_difference(s, x), p.y, w), lazy_product(p.zz, v),
          lazy_product(p.zzz, w)};
}

/// The end of an addition: `sum` is one point over the common denominators, and the other differs
/// from it by (dx, dy).
template <class F>
SEALANT_INLINE void add_difference(Xyzz<F>& sum, const F& dx, const F& dy) {
  if (is_zero(dx)) {
    sum = is_zero(dy) ? twice(sum) : Xyzz<F>{};
    return;
  }
  const F dx2 = lazy_square(dx);
  const F dx3 = dx * dx2;
  const F q = sum.x * dx2;
  sum.zz = lazy_product(sum.zz, dx2);
  sum.zzz = lazy_product(sum.zzz, dx3);
  sum.x = square(dy) - dx3 - q - q;
  sum.y = product_difference(dy, lazy_difference(q, sum.x), sum.y, dx3);
}

/// Eight products and two squares.
template <class F>
SEALANT_INLINE void add(Xyzz<F>& sum, const Affine<F>& p) {
  if (is_zero(p.y)) return;
  if (is_zero(sum.zz)) {
    sum = {p.x, p.y, F::one(), F::one()};
    return;
  }
  add_difference(sum, (p.x * sum.zz) - sum.x, (p.y * sum.zzz) - sum.y);
}

/// *target += *source, in twelve products and two squares.
template <class F>
SEALANT_CALLED void add_stored(Xyzz<F>* target, const Xyzz<F>* source) {
  const F source_zz = load(&source->zz);
  if (is_zero(source_zz)) return;
  const F target_zz = load(&target->zz);
  if (is_zero(target_zz)) {
    store_point(target, load_point(source));
    return;
  }
  Xyzz<F> sum;
  sum.x = load(&target->x) * source_zz;
  const F dx = (load(&source->x) * target_zz) - sum.x;
  sum.zz = lazy_product(target_zz, source_zz);
  const F source_zzz = load(&source->zzz);
  const F target_zzz = load(&target->zzz);
  sum.y = load(&target->y) * source_zzz;
  const F dy = (load(&source->y) * target_zzz) - sum.y;
  sum.zzz = lazy_product(target_zzz, source_zzz);
  add_difference(sum, dx, dy);
  store_point(target, sum);
}

template <class F>
SEALANT_INLINE Jacobian<F> to_jacobian(const Xyzz<F>& p) {
  return {p.x * p.zz, p.y * p.zzz, reduce(p.zz)};
}

template <class F>
SEALANT_INLINE Affine<F> to_affine(const Xyzz<F>& p) {
  const F both = inverse(p.zz * p.zzz);
  return {p.x * lazy_product(both, p.zzz), p.y * lazy_product(both, p.zz)};
}

/// The shape of a kernel that holds points in registers.
template <class F>
struct PointKernel {
  static constexpr u32 kThreads = 128;
  static constexpr u32 kBlocks = PrimeField<F> ? 3 : 2;
};

}  // namespace sealant::cuda
