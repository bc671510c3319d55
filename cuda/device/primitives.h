// Sorting and scanning, by CUB. The caller supplies the scratch memory.
#pragma once

#include <cstddef>
#include <span>

#include "cuda/device/runtime.h"

namespace sealant::cuda {

/// An array and a second of the same size, which trade places as a sort goes on.
struct DoubleArray {
  u32* current;
  u32* spare;
};

/// Enough scratch for either call on `count` items, on any card.
constexpr std::size_t primitive_scratch_bytes(std::size_t count) {
  return (count / 2) + (std::size_t{64} << 10);
}

/// Sorts pairs by the low `key_bits` of their keys, keeping the order of equal ones.
void sort_pairs(Stream& stream, DoubleArray& keys, DoubleArray& values, u32 count, u32 key_bits,
                std::span<std::byte> scratch);

/// Replaces each value by the sum of those before it.
void sum_prefixes(Stream& stream, u32* values, u32 count, std::span<std::byte> scratch);

}  // namespace sealant::cuda
