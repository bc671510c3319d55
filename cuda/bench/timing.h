// What the benchmarks of the kernels share: their inputs, their checks and their clock.
#pragma once

#include <functional>
#include <span>
#include <string>

#include "cuda/benchmark.h"
#include "cuda/device/stepper.h"
#include "prover/field.h"
#include "prover/group.h"
#include "prover/host_memory.h"

namespace sealant::cuda {

// Sums and products are blst's, through the prover's operators.
using Scalar = prover::Fr;
using prover::operator+;  // NOLINT(misc-unused-using-decls)
using prover::operator*;  // NOLINT(misc-unused-using-decls)

/// Host memory that the card can read.
struct Pinned {
  Pinned(prover::Platform& platform, std::size_t bytes);

  prover::HostMemory memory;
  prover::Pin pin;
};

void randomise(std::span<Scalar> values, u64 seed);
Scalar sum_over(std::size_t count, const std::function<Scalar(std::size_t)>& term);
/// Throws device_failed unless `right`.
void require_right(bool right, const std::string& what);

/// By the host's clock, from the first launch until the result is there.
KernelTiming time_runs(Stepper& stepper, std::string name, const std::function<void()>& work);

}  // namespace sealant::cuda
