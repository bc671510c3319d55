// Multiples of many different points of G1, for preparing an SRS. The kernels work on pinned host
// memory and need none of the card's.
#pragma once

#include "cuda/device/runtime.h"
#include "prover/platform.h"

namespace sealant::cuda {

/// As their namesakes of prover::Platform.
void multiply_points(Stream& stream, std::span<prover::G1Affine> points,
                     std::span<const prover::Fr> scalars);
void run_butterflies(Stream& stream, const prover::Butterflies& pairs,
                     std::span<const prover::Fr> scalars);

}  // namespace sealant::cuda
