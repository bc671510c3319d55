// The scalars that the packed encoding has codes for.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "ipc/witness/format.h"

namespace sealant::witness {

inline constexpr Scalar kModulus = {0xffffffff00000001, 0x53bda402fffe5bfe, 0x3339d80809a1d805,
                                    0x73eda753299d7d48};

constexpr bool in_field(const Scalar& value) {
  for (std::size_t i = value.size(); i-- > 0;) {
    if (value[i] != kModulus[i]) return value[i] < kModulus[i];
  }
  return false;
}

/// x - y in the field.
constexpr Scalar difference(const Scalar& x, const Scalar& y) {
  __extension__ using Wide = __int128;
  Scalar out{};
  Wide carry = 0;
  for (std::size_t i = 0; i < out.size(); ++i, carry >>= 64) {
    carry += Wide{x[i]} - y[i];
    out[i] = static_cast<std::uint64_t>(carry);
  }
  if (carry == 0) return out;
  carry = 0;
  for (std::size_t i = 0; i < out.size(); ++i, carry >>= 64) {
    carry += Wide{out[i]} + kModulus[i];
    out[i] = static_cast<std::uint64_t>(carry);
  }
  return out;
}

/// By code. The escape's entry is zero.
inline constexpr std::array<Scalar, 16> kCodeValues = [] {
  constexpr Scalar kOne = {0x00000001fffffffe, 0x5884b7fa00034802, 0x998c4fefecbc4ff5,
                           0x1824b159acc5056f};  // 2^256, reduced
  std::array<Scalar, 16> values{};
  Scalar negative{};
  for (std::size_t k = 1; k < kEscapeCode; ++k) {
    negative = difference(negative, kOne);
    values[16 - k] = negative;
    values[k] = difference({}, negative);
  }
  return values;
}();

inline constexpr std::size_t kCodesPerWord = 16;

constexpr bool is_density(Vector vector) { return vector >= Vector::a_aux_density; }

}  // namespace sealant::witness
