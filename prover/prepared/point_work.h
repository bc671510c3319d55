// Long runs of scalar multiplications on a platform, in steps of some tens of milliseconds.
#pragma once

#include <cstddef>
#include <functional>
#include <span>
#include <vector>

#include "prover/host_memory.h"
#include "prover/platform.h"
#include "prover/prepared/circuit_rows.h"

namespace sealant::prover::prepared {

/// Pinned piece by piece, as pinning holds up a driver's other callers.
class PinnedMemory {
 public:
  static constexpr std::size_t kPinBytes = std::size_t{384} << 20;  ///< Whole points and pages.

  PinnedMemory(Platform& platform, std::size_t bytes, const Checkpoint& checkpoint);

  template <class T>
  [[nodiscard]] std::span<T> as() const {
    return memory_.as<T>();
  }

  /// Likewise. The destructor unpins what is left at once.
  void unpin(const Checkpoint& checkpoint);

 private:
  HostMemory memory_;
  std::vector<Pin> pins_;  ///< After the memory, so that they are dropped before it.
};

class PointWork {
 public:
  using ScalarOf = std::function<Fr(std::size_t index)>;

  /// Throws device_failed if a few products are wrong, which the check would find only at the end.
  PointWork(Platform& platform, const Checkpoint& checkpoint);

  /// Multiplies each point by its scalar. They may lie in any memory.
  void multiply(std::span<G1Affine> points, const ScalarOf& scalar_of,
                const Checkpoint& checkpoint);

  /// One stage of the inverse transform of pinned points, without its division by their number.
  /// After all stages, the results lie at bit-reversed indices.
  void run_stage(std::span<G1Affine> points, unsigned stage, const Checkpoint& checkpoint);

 private:
  /// The steps that are under way at a time, so that the platform has work while the next is made,
  /// even if one of them is short.
  static constexpr std::size_t kSlots = 3;

  void require_right_products(const Checkpoint& checkpoint);

  using Run = std::function<void(std::size_t step, std::size_t slot)>;
  static void in_steps(std::size_t count, const Run& run, const Checkpoint& checkpoint);

  Platform& platform_;
  std::size_t step_;  ///< The most products in one: a power of two.
  /// These have a step's room for each slot.
  PinnedMemory scalars_;
  PinnedMemory points_;
};

}  // namespace sealant::prover::prepared
