#pragma once

#include <cstddef>
#include <cstdint>

namespace sealant::prover {

/// The lowest `bits` bits of `index`, backwards.
inline std::uint32_t reversed(std::size_t index, unsigned bits) {
  std::uint64_t x = __builtin_bswap32(static_cast<std::uint32_t>(index));
  x = ((x & 0x0f0f0f0f) << 4) | ((x >> 4) & 0x0f0f0f0f);
  x = ((x & 0x33333333) << 2) | ((x >> 2) & 0x33333333);
  x = ((x & 0x55555555) << 1) | ((x >> 1) & 0x55555555);
  return static_cast<std::uint32_t>(x >> (32 - bits));
}

}  // namespace sealant::prover
