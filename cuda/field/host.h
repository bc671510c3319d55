// Scalars that the host works out, as kernels' arguments.
#pragma once

#include <bit>

#include "cuda/field/elements.h"
#include "prover/field.h"

namespace sealant::cuda {

inline Fr in_montgomery_form(const prover::Fr& value) { return std::bit_cast<Fr>(value); }
inline Fr as_integer(const prover::Fr& value) { return std::bit_cast<Fr>(prover::to_words(value)); }

}  // namespace sealant::cuda
