// Moves the sums over the rows' b and c into the sum over the variables, as they are linear in
// those.
#pragma once

#include <span>

#include "prover/prepared/file.h"
#include "prover/prepared/point_work.h"

namespace sealant::prover::prepared {

/// Writes the file's l: each variable's point of the source (none for an input), plus its
/// coefficient in c times `for_c[row]` for each of its rows; and likewise for b, if the file has
/// for_b.
void fold(const ParamsFile& source, const CircuitRows& circuit, std::span<const G1Affine> for_c,
          PointWork& work, const PartialFile& file, const Checkpoint& checkpoint);

}  // namespace sealant::prover::prepared
