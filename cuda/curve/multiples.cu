#include <bit>

#include "cuda/curve/multiples.h"
#include "cuda/curve/point.cuh"
#include "cuda/device/launch.cuh"
#include "cuda/field/inverse.cuh"
#include "prover/field.h"
#include "prover/group.h"

namespace sealant::cuda {
namespace {

using u128 = unsigned __int128;

/// lambda^2 + lambda + 1 is the order of G1, where lambda (x, y) = (beta x, y).
constexpr u64 kLambdaHigh = 0xac45a4010001a402;
constexpr u64 kLambdaLow = 0x00000000ffffffff;

Fp compute_beta() {
  using prover::operator*;
  const prover::G1Affine image =
      prover::affine(prover::from_words({kLambdaLow, kLambdaHigh}) * *blst_p1_generator());
  blst_fp beta;
  blst_fp_inverse(&beta, &blst_p1_affine_generator()->x);
  blst_fp_mul(&beta, &beta, &image.x);
  return std::bit_cast<Fp>(beta);
}

/// An integer as low + high * lambda.
struct Halves {
  u128 low;
  u128 high;
};

SEALANT_INLINE Halves divide_by_lambda(const Fr& value) {
  const u128 lambda = (u128{kLambdaHigh} << 64) | kLambdaLow;
  Halves halves{0, 0};
  SEALANT_UNROLL
  for (int i = 3; i >= 0; --i) {
    halves.low = (halves.low << 32) | value.limbs[4 + i];
    halves.high = (halves.high << 32) | value.limbs[i];
  }
  // The dividend's lower bits leave `high` as the quotient's enter it.
  SEALANT_ROLLED
  for (int bit = 0; bit < 128; ++bit) {
    const bool overflows = (halves.low >> 127) != 0;
    halves.low = (halves.low << 1) | (halves.high >> 127);
    halves.high <<= 1;
    if (overflows || halves.low >= lambda) {
      halves.low -= lambda;
      halves.high |= 1;
    }
  }
  return halves;
}

/// One point per thread: 128 doublings, and as many additions of p, of lambda p, or of their sum,
/// which is (beta^2 x, -y). So it needs no table. Bound by the multiplier.
struct Multiply : PointKernel<Fp> {
  static constexpr const char* kName = "multiply points";

  Fp beta;
  const Fr* scalars;
  /// With `butterflies`, each product is added to and subtracted from its pair's other point.
  prover::Butterflies pairs;
  bool butterflies;

  SEALANT_INLINE void operator()(u32 index) const {
    auto* const right =
        reinterpret_cast<Affine<Fp>*>(butterflies ? pairs.right(index) : pairs.points + index);
    auto* const left = reinterpret_cast<Affine<Fp>*>(pairs.left(index));
    Xyzz<Fp> product =
        multiple(to_integer(load(scalars + index)), {load(&right->x), load(&right->y)});
    const Affine<Fp> other =
        butterflies ? Affine<Fp>{load(&left->x), load(&left->y)} : Affine<Fp>{};
    SEALANT_ROLLED
    for (int turn = butterflies ? 0 : 1; turn < 2; ++turn) {
      Xyzz<Fp> sum = product;
      add(sum, other);
      const Affine<Fp> result = to_affine(sum);
      Affine<Fp>* const target = turn == 0 ? left : right;
      store(&target->x, result.x);
      store(&target->y, result.y);
      product.y = Fp{} - product.y;
    }
  }

  [[nodiscard]] SEALANT_INLINE Xyzz<Fp> multiple(const Fr& scalar, const Affine<Fp>& p) const {
    Halves halves = divide_by_lambda(scalar);
    const Fp beta_x = beta * p.x;
    Xyzz<Fp> sum{};
    SEALANT_ROLLED
    for (int bit = 0; bit < 128; ++bit, halves.low <<= 1, halves.high <<= 1) {
      if (!is_zero(sum.zz)) sum = twice(sum);
      const bool low = (halves.low >> 127) != 0;
      const bool high = (halves.high >> 127) != 0;
      if (!low && !high) continue;
      Affine<Fp> addend{choose(high, beta_x, p.x), p.y};
      if (low && high) addend = {Fp{} - beta_x - p.x, Fp{} - p.y};
      add(sum, addend);
    }
    return sum;
  }
};

void launch(Stream& stream, const prover::Butterflies& pairs, bool butterflies,
            std::span<const prover::Fr> scalars) {
  static const Fp beta = compute_beta();
  launch_threads(
      stream, static_cast<u32>(scalars.size()),
      Multiply{{}, beta, reinterpret_cast<const Fr*>(scalars.data()), pairs, butterflies});
}

}  // namespace

void multiply_points(Stream& stream, std::span<prover::G1Affine> points,
                     std::span<const prover::Fr> scalars) {
  launch(stream, {points.data(), 31, 0}, false, scalars);
}

void run_butterflies(Stream& stream, const prover::Butterflies& pairs,
                     std::span<const prover::Fr> scalars) {
  launch(stream, pairs, true, scalars);
}

}  // namespace sealant::cuda
