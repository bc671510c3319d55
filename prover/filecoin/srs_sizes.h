#pragma once

#include <bit>

#include "prover/filecoin/facts.h"
#include "prover/srs.h"

namespace sealant::filecoin {

constexpr prover::SrsSizes srs_sizes(const CircuitCounts& counts) {
  return {counts.inputs, std::bit_ceil(counts.rows) - 1, counts.aux, counts.inputs + counts.a_aux,
          counts.b_inputs + counts.b_aux};
}

}  // namespace sealant::filecoin
