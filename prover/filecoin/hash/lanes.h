// Eight elements of the scalar field at once, with AVX-512's 52-bit multiplier.
#pragma once

#include <cstddef>
#include <cstdint>

#include "prover/curve.h"

namespace sealant::filecoin {

using prover::Fr;

inline constexpr std::size_t kLaneCount = 8;
inline constexpr std::size_t kLaneLimbs = 5;

/// Whether this processor has the instructions. Nothing else here may be called without them.
bool processor_has_lanes();

/// In blst's Montgomery form, reduced, and cut into limbs of 52 bits.
struct alignas(64) LaneFr {
  std::uint64_t limbs[kLaneLimbs][kLaneCount];
};

/// One element for all lanes.
struct LaneConstant {
  LaneConstant() = default;
  explicit LaneConstant(const Fr& value);

  std::uint64_t limbs[kLaneLimbs];
  /// Five limbs reduce by 2^260 and blst's form wants 2^256, so a factor is multiplied by 16.
  std::uint64_t limbs_times_16[kLaneLimbs];
};

/// From kLaneCount elements.
LaneFr load_lanes(const Fr* values);
LaneFr broadcast(const LaneConstant& value);
/// Lane i goes to `out[i * stride]`.
void store_lanes(const LaneFr& x, Fr* out, std::size_t stride);

[[gnu::pure]] LaneFr operator+(const LaneFr& x, const LaneFr& y);
[[gnu::pure]] LaneFr operator-(const LaneFr& x, const LaneFr& y);
[[gnu::pure]] LaneFr operator*(const LaneFr& x, const LaneFr& y);
[[gnu::pure]] LaneFr operator+(const LaneFr& x, const LaneConstant& y);
[[gnu::pure]] LaneFr operator-(const LaneFr& x, const LaneConstant& y);
/// sum + x * factor
[[gnu::pure]] LaneFr add_multiple(const LaneFr& sum, const LaneFr& x, const LaneConstant& factor);
/// The sum of up to 32 products, reduced once.
[[gnu::pure]] LaneFr dot(const LaneFr* x, const LaneConstant* factors, std::size_t count);
/// In each lane, x where that lane's byte of `conditions` is not zero, else y.
[[gnu::pure]] LaneFr select(const std::int8_t* conditions, const LaneFr& x, const LaneFr& y);

}  // namespace sealant::filecoin
