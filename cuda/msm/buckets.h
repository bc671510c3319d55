// The group arithmetic of an MSM. F is Fp or FpZ for G1, and Fp2 or Fp2Z for G2.
#pragma once

#include "cuda/device/stepper.h"
#include "cuda/field/elements.h"
#include "cuda/msm/workspace.h"

namespace sealant::cuda {

template <class F>
struct Buckets {
  /// Adds one chunk's tasks to the buckets, or if it is the `first`, sets the buckets to them.
  static void accumulate(Stepper& stepper, const MsmPlan& plan, const Workspace& work,
                         const std::byte* bases, bool first);

  /// Writes log_row + 1 of blst's points for each row: for each bit of a bucket's index, the sum of
  /// the buckets that have it set; then the sum of them all.
  static void reduce(Stepper& stepper, const MsmPlan& plan, const Workspace& work, std::byte* sums);
};

extern template struct Buckets<Fp>;
extern template struct Buckets<FpZ>;
extern template struct Buckets<Fp2>;
extern template struct Buckets<Fp2Z>;

}  // namespace sealant::cuda
