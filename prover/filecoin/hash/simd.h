// Eight elements of the scalar field at once, with AVX-512's 52-bit multiplier.
#pragma once

#include <cstddef>
#include <cstdint>

#include "prover/curve.h"

namespace sealant::filecoin {

using prover::Fr;

inline constexpr std::size_t kSimdWays = 8;
inline constexpr std::size_t kSimdLimbs = 5;

/// Whether this processor has the instructions. Nothing else here may be called without them.
bool processor_has_simd();

/// In blst's Montgomery form, reduced, and cut into limbs of 52 bits.
struct alignas(64) SimdFr {
  std::uint64_t limbs[kSimdLimbs][kSimdWays];
};

/// One element for all ways.
struct SimdConstant {
  SimdConstant() = default;
  explicit SimdConstant(const Fr& value);

  std::uint64_t limbs[kSimdLimbs];
  /// Five limbs reduce by 2^260 and blst's form wants 2^256, so a factor is multiplied by 16.
  std::uint64_t limbs_times_16[kSimdLimbs];
};

/// From kSimdWays elements.
SimdFr load_simd(const Fr* values);
SimdFr broadcast(const SimdConstant& value);
/// Way i goes to `out[i * stride]`.
void store_simd(const SimdFr& x, Fr* out, std::size_t stride);

[[gnu::pure]] SimdFr operator+(const SimdFr& x, const SimdFr& y);
[[gnu::pure]] SimdFr operator-(const SimdFr& x, const SimdFr& y);
[[gnu::pure]] SimdFr operator*(const SimdFr& x, const SimdFr& y);
[[gnu::pure]] SimdFr operator+(const SimdFr& x, const SimdConstant& y);
[[gnu::pure]] SimdFr operator-(const SimdFr& x, const SimdConstant& y);
/// sum + x * factor
[[gnu::pure]] SimdFr add_multiple(const SimdFr& sum, const SimdFr& x, const SimdConstant& factor);
/// The sum of up to 32 products, reduced once.
[[gnu::pure]] SimdFr dot(const SimdFr* x, const SimdConstant* factors, std::size_t count);
/// In each way, x where that way's byte of `conditions` is not zero, else y.
[[gnu::pure]] SimdFr select(const std::int8_t* conditions, const SimdFr& x, const SimdFr& y);

}  // namespace sealant::filecoin
