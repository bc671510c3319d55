// Points of G1 (over Fp) and G2 (over Fp2), in any form of those fields. Every formula here is
// complete: keys hold equal points, opposite points and the identity.
#pragma once

#include "cuda/field/fp2.cuh"
#include "cuda/field/memory.cuh"

namespace sealant::cuda {

/// The identity is (0, 0). No other point has y = 0, as both curves have odd order.
template <class F>
struct Affine {
  F x, y;
};

/// (x / zz, y / zzz), where zz^3 = zzz^2. Both are lazy, and zero for the identity.
template <class F>
struct Xyzz {
  static constexpr Xyzz identity() { return {F::zero(), F::zero(), F::zero(), F::zero()}; }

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
SEALANT_INLINE void store_point(Affine<F>* target, const Affine<F>& point) {
  store(&target->x, point.x);
  store(&target->y, point.y);
}

template <class F>
SEALANT_INLINE void store_point(Xyzz<F>* target, const Xyzz<F>& point) {
  store(&target->x, point.x);
  store(&target->y, point.y);
  store(&target->zz, point.zz);
  store(&target->zzz, point.zzz);
}

/// A sum of points. Each addition leaves its negative, whose y is a sum of products rather than a
/// difference, so the sign is kept apart until the end.
template <class F>
class PointSum {
 public:
  SEALANT_INLINE explicit PointSum(const Xyzz<F>& start = Xyzz<F>::identity()) : sum_(start) {}

  /// Eight products and two squares.
  SEALANT_INLINE void add(const Affine<F>& p, bool subtract = false) {
    if (is_zero(p.y)) return;
    if (is_zero(sum_.zz)) {
      sum_ = {p.x, p.y, F::one(), F::one()};
      negated_ = subtract;
      return;
    }
    const bool opposite = subtract != negated_;
    const F dx = product_plus(p.x, sum_.zz, minus(sum_.x));
    add_difference(dx, product_plus(p.y, sum_.zzz, with_sign(!opposite, sum_.y)), opposite);
  }

  /// The end of an addition, with both points over the sum's denominators. The other lies at
  /// (dx, dy) from the point held. If `opposite` it lies there from that point's negative, and is
  /// subtracted.
  SEALANT_INLINE void add_difference(F dx, F dy, bool opposite) {
    negated_ = !negated_;
    bool doubling = false;
    if (is_zero(dx)) [[unlikely]] {
      // For opposite points, the formulas leave zz zero. For equal ones they follow the tangent.
      doubling = is_zero(dy);
      if (doubling) {
        const F xx = square(sum_.x);
        dx = add_up(sum_.y, plus(sum_.y));
        dy = add_up(xx, plus<2>(xx));
        opposite = false;
      }
    }
    const F dx2 = lazy_square(dx);
    const F dx3 = dx * dx2;
    const F q = sum_.x * dx2;
    sum_.zz = lazy_product(sum_.zz, dx2);
    sum_.zzz = lazy_product(sum_.zzz, dx3);
    sum_.x = square_plus(dy, minus(choose(doubling, F{}, dx3)), minus<2>(q));
    const F run = add_up(choose(opposite, q, sum_.x), minus(choose(opposite, sum_.x, q)));
    sum_.y = product_sum(dy, run, sum_.y, dx3);
  }

  [[nodiscard]] SEALANT_INLINE Xyzz<F> result() const {
    return {sum_.x, negate_if(negated_, sum_.y), sum_.zz, sum_.zzz};
  }

 private:
  Xyzz<F> sum_;
  bool negated_ = false;
};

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
  Xyzz<F> scaled;
  scaled.x = load(&target->x) * source_zz;
  const F dx = product_plus(load(&source->x), target_zz, minus(scaled.x));
  scaled.zz = lazy_product(target_zz, source_zz);
  const F source_zzz = load(&source->zzz);
  const F target_zzz = load(&target->zzz);
  scaled.y = load(&target->y) * source_zzz;
  const F dy = product_plus(load(&source->y), target_zzz, minus(scaled.y));
  scaled.zzz = lazy_product(target_zzz, source_zzz);
  PointSum<F> sum(scaled);
  sum.add_difference(dx, dy, false);
  store_point(target, sum.result());
}

template <class F>
SEALANT_INLINE Jacobian<F> to_jacobian(const Xyzz<F>& p) {
  return {called_product(p.x, p.zz), called_product(p.y, p.zzz), p.zz};
}

template <class F>
SEALANT_INLINE Affine<F> to_affine(const Xyzz<F>& p) {
  const F both = inverse(called_product(p.zz, p.zzz));
  return {called_product(p.x, called_product(both, p.zzz)),
          called_product(p.y, called_product(both, p.zz))};
}

/// The shape of a kernel that holds points in registers.
template <class F>
struct PointKernel {
  static constexpr u32 kThreads = 128;
  static constexpr u32 kBlocks = PrimeField<F> ? 3 : 2;
};

}  // namespace sealant::cuda
