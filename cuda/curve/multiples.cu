#include "cuda/curve/jacobian.cuh"
#include "cuda/curve/lambda_digits.cuh"
#include "cuda/curve/multiples.h"
#include "cuda/curve/point.cuh"
#include "cuda/device/launch.cuh"
#include "cuda/field/memory.cuh"

namespace sealant::cuda {
namespace {

/// lambda to the power 1 or 2, times a point (x, y), is (beta(power) x, y).
template <class F>
SEALANT_INLINE F beta(u32 power) {
  if constexpr (MontgomeryField<F>) {
    constexpr F kBeta{{0x8671f071, 0xcd03c9e4, 0x1fcda5d2, 0x5dab2246, 0xd3851b95, 0x587042af,
                       0x01bacb9e, 0x8eb60ebe, 0x83d050d2, 0x03f97d6e, 0x54638741, 0x18f02065}};
    constexpr F kSquare{{0x798a64e8, 0x30f1361b, 0x7ece5a2a, 0xf3b8ddab, 0xc61577f7, 0x16a8ca3a,
                         0x74fd029b, 0xc26a2ff8, 0x60701c6e, 0x3636b766, 0x241b6160, 0x051ba4ab}};
    return choose(power == 1, kBeta, kSquare);
  } else {
    constexpr F kBeta{{0x5555aaac, 0x46005555, 0x5555aaaa, 0x46005555, 0xaaab5555, 0x8c00aaaa,
                       0xaaab5552, 0x8c00aaaa, 0x5555aaa9, 0x46005555, 0x5555aaab, 0x46005555}};
    constexpr F kSquare{{0x5555aaaa, 0x46005555, 0x5555aaaa, 0x46005555, 0xaaab5555, 0x8c00aaaa,
                         0xaaab5555, 0x8c00aaaa, 0x5555aaab, 0x46005555, 0x5555aaab, 0x46005555}};
    return choose(power == 1, kBeta, kSquare);
  }
}

template <class F>
SEALANT_CALLED F from_montgomery(Fp a) {
  if constexpr (MontgomeryField<F>) {
    return a;
  } else {
    return to_base_z(a);
  }
}

SEALANT_INLINE Fp halved(Fp a) {
  a = wrapping_sum(a, choose((a.limbs[0] & 1) != 0, Fp::modulus(), Fp{}));
  SEALANT_UNROLL
  for (int i = 0; i < Fp::kLimbs; ++i) {
    a.limbs[i] = (a.limbs[i] >> 1) | (i + 1 < Fp::kLimbs ? a.limbs[i + 1] << 31 : 0);
  }
  return a;
}

/// One point or one pair per thread. A product takes 128 doublings and 65 additions, and a short
/// scalar or its negative fewer. Bound by the multiplier. A block's points pass through shared
/// memory, so that the bus sees whole lines.
template <class F>
struct Multiply : PointKernel<F> {
  static constexpr const char* kName = "multiply points";
  using PointKernel<F>::kThreads;

  /// A point is as in the host's memory when it comes and goes.
  union Place {
    Affine<Fp> outer;
    AffineW<F> inner;
  };
  using Tile = std::array<Place, kThreads>;
  struct Shared {
    /// The first has the right points when they come, and when they go.
    std::array<Tile, LambdaDigits::kMultiples> multiples;
    Tile left;
  };

  const Fr* scalars;
  prover::Butterflies pairs;
  /// Without it there are only right points, each with one scalar.
  bool butterflies;

  SEALANT_INLINE void operator()(u32 block, Shared& shared) const {
    const u32 first = block * kThreads;
    const u32 held = smaller(kThreads, pairs.count - first);
    each_quad(first, held, shared, [](Quad* near, Quad* far) { store_quad(near, load_quad(far)); });
    each_thread<kThreads>([&](u32 thread) __attribute__((always_inline)) {
      if (thread < held) compute(first + thread, shared, thread);
    });
    each_quad(first, held, shared, [](Quad* near, Quad* far) { store_quad(far, load_quad(near)); });
  }

  /// Calls `move` with each quad of the block's points, in shared and in host memory.
  template <class Move>
  SEALANT_INLINE void each_quad(u32 first, u32 held, Shared& shared, const Move& move) const {
    constexpr u32 kEach = kQuads<Place>;
    each_thread<kThreads>([&](u32 thread) {
      for (u32 i = thread; i < held * kEach; i += kThreads) {
        const auto move_quad = [&](Tile& tile, prover::G1Affine* point) {
          move(reinterpret_cast<Quad*>(tile.data()) + i,
               reinterpret_cast<Quad*>(point) + (i % kEach));
        };
        const u32 index = first + (i / kEach);
        move_quad(shared.multiples[0], butterflies ? pairs.right(index) : pairs.points + index);
        if (butterflies) move_quad(shared.left, pairs.left(index));
      }
    });
  }

  SEALANT_INLINE void compute(u32 index, Shared& shared, u32 thread) const {
    Place& right = shared.multiples[0][thread];
    Place& left = shared.left[thread];
    // The left point is multiplied first, in the right one's place.
    const AffineW<F> waiting = entered(right.outer);
    right.inner = butterflies ? entered(left.outer) : waiting;
    left.inner = butterflies ? waiting : AffineW<F>{F::zero(), F::zero()};
    JacobianW<F> product;
    SEALANT_ROLLED
    for (bool is_left = butterflies;; is_left = false) {
      const Fr scalar =
          load(scalars + (butterflies ? pairs.scalar(index) + (is_left ? 0 : 1) : index));
      const bool is_one = is_zero(wrapping_difference(scalar, Fr::one()));
      product = is_one ? jacobian(right.inner) : multiple(to_integer(scalar), shared, thread);
      if (!is_left) break;
      AffineW<F> done{product.x, product.w};
      if (!is_one) done = scaled(done, from_montgomery<F>(inverse(to_montgomery(product.z))));
      right.inner = left.inner;
      left.inner = done;
    }

    // The sum and the difference have the same z, unless one of them is a doubling.
    const AffineW<F>& other = shared.multiples[1][thread].inner = left.inner;
    Fp z{};
    F factor = F::zero();
    SEALANT_ROLLED
    for (int turn = 0; turn < (butterflies ? 2 : 1); ++turn) {
      JacobianW<F> sum = product;
      called_add(sum, other, false);
      const Fp last_z = z;
      z = to_montgomery(sum.z);
      if (!is_zero(wrapping_difference(z, last_z))) factor = from_montgomery<F>(inverse(z));
      const AffineW<F> result = scaled(AffineW<F>{sum.x, sum.w}, factor);
      (butterflies && turn == 0 ? left : right).outer = {to_montgomery(result.x),
                                                         halved(to_montgomery(result.w))};
      product.w = negate_if(true, product.w);
    }
  }

  SEALANT_INLINE static AffineW<F> entered(Affine<Fp> p) {
    return {from_montgomery<F>(p.x), from_montgomery<F>(p.y + p.y)};
  }

  /// Stores the digits' multiples of a point with one z, and returns that. The formulas do not
  /// depend on it, so it can be left out until the end.
  [[nodiscard]] SEALANT_INLINE static F store_multiples(AffineW<F> p, Shared& shared, u32 thread) {
    JacobianW<F> doubled = jacobian(p);
    JacobianW<F> difference = doubled;
    called_double(doubled);
    AffineW<F>& turned = shared.multiples[1][thread].inner;
    turned = {called_product(beta<F>(1), p.x), p.w};
    called_add(difference, turned, true);
    const F z = called_product(doubled.z, difference.z);
    shared.multiples[0][thread].inner = scaled(p, z);
    shared.multiples[1][thread].inner = scaled<F>({doubled.x, doubled.w}, difference.z);
    shared.multiples[2][thread].inner = scaled<F>({difference.x, difference.w}, doubled.z);
    return z;
  }

  /// Of the first tile's point.
  [[nodiscard]] SEALANT_INLINE static JacobianW<F> multiple(const Fr& scalar, Shared& shared,
                                                            u32 thread) {
    JacobianW<F> sum{F::zero(), F::zero(), F::zero()};
    AffineW<F> p = shared.multiples[0][thread].inner;
    if (is_zero(p.w)) return sum;
    const Fr negative = wrapping_difference(Fr::modulus(), scalar);
    const bool negates = is_negative(wrapping_difference(negative, scalar));
    p.w = negate_if(negates, p.w);
    const F z = store_multiples(p, shared, thread);
    LambdaDigits digits(choose(negates, negative, scalar));
    SEALANT_ROLLED
    for (int bit = 1; bit < 2 * LambdaDigits::kCount; ++bit) {
      if (!is_zero(sum.z)) sum = minus_twice(sum);  // Twice for a digit, so the signs cancel.
      if (bit % 2 == 0) continue;
      const LambdaDigits::Digit digit = digits.take();
      if (digit.multiple == LambdaDigits::kMultiples) continue;
      AffineW<F> addend = shared.multiples[digit.multiple][thread].inner;
      if (digit.power != 0) addend.x = called_product(beta<F>(digit.power), addend.x);
      add(sum, addend, digit.negative);
    }
    sum.z = called_product(sum.z, z);
    return sum;
  }
};

template <class F>
void launch(Stream& stream, const prover::Butterflies& pairs, bool butterflies,
            std::span<const prover::Fr> scalars) {
  launch_blocks(stream, divide_up(pairs.count, Multiply<F>::kThreads),
                Multiply<F>{{}, reinterpret_cast<const Fr*>(scalars.data()), pairs, butterflies});
}

}  // namespace

void multiply_points(Stream& stream, bool fp64, std::span<prover::G1Affine> points,
                     std::span<const prover::Fr> scalars) {
  prover::Butterflies all{};
  all.points = points.data();
  all.count = static_cast<u32>(points.size());
  (fp64 ? launch<FpZ> : launch<Fp>)(stream, all, false, scalars);
}

void run_butterflies(Stream& stream, bool fp64, const prover::Butterflies& pairs,
                     std::span<const prover::Fr> scalars) {
  (fp64 ? launch<FpZ> : launch<Fp>)(stream, pairs, true, scalars);
}

}  // namespace sealant::cuda
