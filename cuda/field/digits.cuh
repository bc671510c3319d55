// Cutting an integer into digits.
#pragma once

#include "cuda/field/elements.h"

namespace sealant::cuda {

/// Removes the lowest `bits` bits, 1 to 31, and returns them. Shifting keeps the limbs in
/// registers, where an index that is not a constant would move them to memory.
SEALANT_INLINE u32 take_bits(Fr& value, u32 bits) {
  const u32 digit = value.limbs[0] & ((1U << bits) - 1);
  SEALANT_UNROLL
  for (int i = 0; i < Fr::kLimbs; ++i) {
    const u64 above = i + 1 < Fr::kLimbs ? value.limbs[i + 1] : 0;
    value.limbs[i] = static_cast<u32>(((above << 32) | value.limbs[i]) >> (bits & 31));
  }
  return digit;
}

}  // namespace sealant::cuda
