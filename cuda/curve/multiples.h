// Multiples of many different points of G1, for preparing an SRS. The kernels work on pinned host
// memory and need none of the card's.
#pragma once

#include "cuda/device/runtime.h"
#include "prover/butterflies.h"

namespace sealant::cuda {

/// As their namesakes of prover::Platform. With `fp64` they compute in base z.
void multiply_points(Stream& stream, bool fp64, std::span<prover::G1Affine> points,
                     std::span<const prover::Fr> scalars);
void run_butterflies(Stream& stream, bool fp64, const prover::Butterflies& pairs,
                     std::span<const prover::Fr> scalars);

}  // namespace sealant::cuda
