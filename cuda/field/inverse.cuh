// Inversion in Fp by Bernstein and Yang's divsteps: the time of some 30 products, where Fermat's
// theorem takes 450.
#pragma once

#include "cuda/field/montgomery.cuh"

namespace sealant::cuda {
namespace divsteps {

inline constexpr int kBits = 30;
inline constexpr int kDigits = 13;
inline constexpr int kMask = (1 << kBits) - 1;
/// 381-bit operands need at most 879 steps.
inline constexpr int kMaxRounds = 30;

/// A signed integer: the top digit carries the sign, and the others are below 2^30.
using Digits = std::array<int, kDigits>;

constexpr Digits split(const Fp& value) {
  Digits digits{};
  SEALANT_UNROLL
  for (int i = 0; i < kDigits; ++i) {
    const int limb = kBits * i / 32;
    const u64 above = limb + 1 < Fp::kLimbs ? value.limbs[limb + 1] : 0;
    digits[i] = static_cast<int>(((above << 32) | value.limbs[limb]) >> (kBits * i % 32)) & kMask;
  }
  return digits;
}

SEALANT_INLINE Fp gather(const Digits& digits) {
  Fp value;
  SEALANT_UNROLL
  for (int i = 0; i < Fp::kLimbs; ++i) {
    const int digit = 32 * i / kBits;
    const u64 both =
        (static_cast<u64>(digits[digit + 1]) << kBits) | static_cast<u32>(digits[digit]);
    value.limbs[i] = static_cast<u32>(both >> (32 * i % kBits));
  }
  return value;
}

/// 2^30 times the map from (f, g) to (u f + v g, q f + r g).
struct Matrix {
  int u = 1, v = 0, q = 0, r = 1;
};

/// Thirty steps, which depend only on the lowest digits. `delta` is twice the paper's.
SEALANT_INLINE Matrix steps(int& delta, u32 f, u32 g) {
  Matrix m;
#ifdef __CUDACC__
#pragma unroll 10
#endif
  for (int i = 0; i < kBits; ++i) {
    const int odd = static_cast<int>(g & 1);
    const int times = delta > 0 ? -odd : odd;
    const bool swaps = times < 0;
    m = {2 * (swaps ? m.q : m.u), 2 * (swaps ? m.r : m.v), m.q + (times * m.u),
         m.r + (times * m.v)};
    const u32 sum = g + (static_cast<u32>(times) * f);
    f = swaps ? g : f;
    g = sum >> 1;
    delta = (swaps ? -delta : delta) + 2;
  }
  return m;
}

/// The multiple of p, from -2^29 to 2^29, that makes a x + b y divisible by 2^30.
SEALANT_INLINE int correction(int a, int x, int b, int y) {
  const u32 low = (static_cast<u32>(a) * x) + (static_cast<u32>(b) * y);
  return static_cast<int>((low * Fp::kMinusInverse) << 2) >> 2;
}

/// Applies `m`. The division by 2^30 is exact, or else is done modulo p.
template <bool kModular>
SEALANT_INLINE void apply(const Matrix& m, Digits& x, Digits& y) {
  constexpr Digits kModulus = split(Fp::modulus());
  const int x_times = correction(m.u, x[0], m.v, y[0]);
  const int y_times = correction(m.q, x[0], m.r, y[0]);
  std::int64_t x_sum = 0;
  std::int64_t y_sum = 0;
  SEALANT_UNROLL
  for (int i = 0; i < kDigits; ++i) {
    x_sum = multiply_add(m.u, x[i], multiply_add(m.v, y[i], x_sum));
    y_sum = multiply_add(m.q, x[i], multiply_add(m.r, y[i], y_sum));
    if (kModular) {
      x_sum = multiply_add(x_times, kModulus[i], x_sum);
      y_sum = multiply_add(y_times, kModulus[i], y_sum);
    }
    if (i > 0) {
      x[i - 1] = static_cast<int>(x_sum) & kMask;
      y[i - 1] = static_cast<int>(y_sum) & kMask;
    }
    x_sum >>= kBits;
    y_sum >>= kBits;
  }
  x[kDigits - 1] = static_cast<int>(x_sum);
  y[kDigits - 1] = static_cast<int>(y_sum);
}

/// x = sign * x + times * p
SEALANT_INLINE void shift(Digits& x, int sign, int times) {
  constexpr Digits kModulus = split(Fp::modulus());
  std::int64_t sum = 0;
  SEALANT_UNROLL
  for (int i = 0; i < kDigits; ++i) {
    sum = multiply_add(sign, x[i], multiply_add(times, kModulus[i], sum));
    x[i] = i + 1 < kDigits ? static_cast<int>(sum) & kMask : static_cast<int>(sum);
    sum >>= kBits;
  }
}

}  // namespace divsteps

/// Of a reduced value; zero for zero. Its time depends on the value.
SEALANT_CALLED Fp inverse(Fp value) {
  using namespace divsteps;  // NOLINT(google-build-using-namespace)
  constexpr Digits kModulus = split(Fp::modulus());
  constexpr Digits kScale = split(Fp::r_squared());
  // Throughout, d * value = f * R^2 and e * value = g * R^2. At the end f is 1 or -1.
  Digits f = kModulus;
  Digits g = split(value);
  Digits d{};
  Digits e = kScale;
  int delta = 1;
  SEALANT_ROLLED
  for (int round = 0; round < kMaxRounds; ++round) {
    int any = 0;
    SEALANT_UNROLL
    for (int i = 0; i < kDigits; ++i) any |= g[i];
    if (any == 0) break;
    const Matrix m = steps(delta, f[0], g[0]);
    apply<false>(m, f, g);
    apply<true>(m, d, e);
  }
  // A round adds at most p / 2 to |d|, so it is below 32 p. Halve that range until it is [0, p).
  shift(d, f[kDigits - 1] < 0 ? -1 : 1, 0);
  SEALANT_ROLLED
  for (int times = 16; times > 0; times /= 2) shift(d, 1, d[kDigits - 1] < 0 ? times : -times);
  shift(d, 1, d[kDigits - 1] < 0 ? 1 : 0);
  return gather(d);
}

}  // namespace sealant::cuda
