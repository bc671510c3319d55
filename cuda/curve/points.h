// Work on whole arrays of points, for loading and making an SRS.
#pragma once

#include <cstddef>

#include "cuda/device/runtime.h"
#include "cuda/field/elements.h"
#include "prover/curve.h"

namespace sealant::cuda {

/// Decodes uncompressed points in place, and leaves those that are no points as they were.
/// Raises `*bad_from_end`, which starts at zero, to `count` less the index of each of those.
void decode_points(Stream& stream, prover::Group group, std::byte* points, u32 count,
                   u32* bad_from_end);

/// The same, but it writes no point.
void check_points(Stream& stream, prover::Group group, const std::byte* points, u32 count,
                  u32* bad_from_end);

/// A fixed base's table holds d * 2^(kTableBits * w) times it at index (w << kTableBits) + d.
inline constexpr u32 kTableBits = 12;
inline constexpr u32 kTableWindows = divide_up(255U, kTableBits);

/// Writes each Montgomery scalar's multiple of the table's base as an uncompressed point.
void multiply_fixed_base(Stream& stream, prover::Group group, const std::byte* table,
                         const Fr* scalars, u32 count, std::byte* points);

}  // namespace sealant::cuda
