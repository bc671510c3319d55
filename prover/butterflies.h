// Some of the pairs of points of one stage of a transform.
#pragma once

#include <cstddef>
#include <cstdint>

#include "prover/curve.h"

namespace sealant::prover {

/// The pairs come in runs, whose first points lie side by side.
struct Butterflies {
  G1Affine* points;
  std::uint32_t count;
  std::uint32_t log_gap;      ///< Between the two points of a pair.
  std::uint32_t log_run;      ///< Of the pairs in a run.
  std::uint32_t log_stride;   ///< From the start of one run to that of the next.
  std::uint32_t log_sharing;  ///< Of the pairs in a row that have the same two scalars.

  [[nodiscard]] constexpr G1Affine* left(std::uint32_t pair) const {
    return points + (std::size_t{pair >> log_run} << log_stride) + (pair & ((1U << log_run) - 1));
  }
  [[nodiscard]] constexpr G1Affine* right(std::uint32_t pair) const {
    return left(pair) + (std::size_t{1} << log_gap);
  }
  /// The index of the left point's scalar. The right one's follows it.
  [[nodiscard]] constexpr std::size_t scalar(std::uint32_t pair) const {
    return std::size_t{2} * (pair >> log_sharing);
  }
};

}  // namespace sealant::prover
