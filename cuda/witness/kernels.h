// Expanding a witness on the card, and sorting its variables into kinds.
#pragma once

#include <cstddef>
#include <span>

#include "cuda/device/runtime.h"
#include "cuda/field/elements.h"
#include "cuda/msm/terms.h"

namespace sealant::cuda {

/// A witness block whose payload the card can read.
struct DeviceBlock {
  const std::byte* payload;
  u32 first;
  u32 count;
  u32 escapes;
  bool packed;
};

/// Bitmaps of the integers that are one, and of the others that are not zero.
struct Classes {
  u32* ones = nullptr;
  u32* others = nullptr;
};

/// Each is optional. Either vector may be the one that is written.
struct Operands {
  const u32* less_one = nullptr;  ///< One is taken from each value of this set,
  const Fr* factors = nullptr;    ///< then each is multiplied by its factor,
  const Fr* addends = nullptr;    ///< and then its addend is added.
};

/// Writes each value's Montgomery product with `scale`. Sets `*fault` if a value is not in the
/// field or a block's escapes are miscounted. Stays in bounds whatever the payloads hold.
void unpack(Stream& stream, std::span<const DeviceBlock> blocks, const Fr& scale, Fr* values,
            u32* fault, const Operands& operands = {});

/// Likewise, but marks each value's class, and writes only the others, as integers.
void classify(Stream& stream, std::span<const DeviceBlock> blocks, Fr* values, u32* fault,
              const Classes& classes);

/// Writes the zeros and ones that classify() has left out.
void write_bits(Stream& stream, const Classes& classes, Fr* values, u32 count);

/// Sets `set` to the intersection of two bitmaps, and indexes it.
void intersect(Stream& stream, const u32* left, const u32* right, const RankedBits& set,
               std::span<std::byte> scratch);

}  // namespace sealant::cuda
