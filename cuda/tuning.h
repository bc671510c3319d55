// Every choice of kernel, or of a kernel's share of work, that depends on the card.
#pragma once

#include <array>

#include "cuda/device/qualifiers.h"
#include "cuda/device/runtime.h"
#include "prover/curve.h"

namespace sealant::cuda {

struct Tuning {
  /// The row is for cards with more memory bandwidth than this, for each multiprocessor's cycle.
  double bytes_per_cycle;
  /// Batch-affine addition saves products at the price of traffic.
  bool batch_affine;
};

/// A batch-affine addition moves 460 bytes, and a mixed one takes 88 cycles of a multiprocessor.
/// At three quarters of the peak bandwidth, they meet at 7 bytes a cycle.
inline constexpr std::array<Tuning, 2> kTunings = {{
    {.bytes_per_cycle = 8, .batch_affine = true},   // A100, H100
    {.bytes_per_cycle = 0, .batch_affine = false},  // RTX 3080, 3090, 4090
}};

/// The field code's 75 operations in double precision must hide behind its 160 integer products.
/// The A100 and H100 have a ratio of 2 between the precisions, and RTX cards one of 32 or 64.
inline constexpr u32 kSlowestUsefulFp64 = 2;

/// A multiprocessor's additions in a step of some 15 ms. A WinningPoSt can wait for two steps.
constexpr u32 step_additions(prover::Group group) {
  return group == prover::Group::g1 ? 1U << 19 : 1U << 17;
}

/// The batch-affine kernel's threads on a multiprocessor. With more, each would lack registers.
inline constexpr u32 kBatchThreads = 256;
/// The batch-affine kernel's largest block.
inline constexpr u32 kBatchBlockThreads = 128;

/// The tasks that keep a card busy, even if all entries are in one bucket.
inline constexpr u32 kTasksPerBatchThread = 96;
inline constexpr u32 kMixedTasksPerMultiprocessor = 1024;

/// What planning needs to know of a card.
struct CardTuning {
  u32 multiprocessors = 1;
  bool batch_affine = false;
  bool fp64 = false;  ///< Whether the field code may use double precision.
};

inline CardTuning tune(const Card& card) {
  const u32 multiprocessors = card.multiprocessors;
  const double bytes_per_cycle = card.memory_bytes_per_second / (card.clock_hz * multiprocessors);
  const bool fp64 = card.fp32_per_fp64 <= kSlowestUsefulFp64;
  for (const Tuning& row : kTunings) {
    if (bytes_per_cycle > row.bytes_per_cycle) return {multiprocessors, row.batch_affine, fp64};
  }
  return {multiprocessors, false, fp64};
}

}  // namespace sealant::cuda
