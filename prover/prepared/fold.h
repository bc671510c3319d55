// Moves the sums over the rows' b and c into the sum over the variables, as they are linear in
// those.
#pragma once

#include "prover/prepared/file.h"
#include "prover/prepared/point_work.h"

namespace sealant::prover::prepared {

/// Writes the file's l: each variable's point of the source (none for an input), plus its
/// coefficient in c times the file's `for_c[row]` for each of its rows; and likewise for b, if the
/// file has for_b.
void fold(const ParamsFile& source, const CircuitRows& circuit, PointWork& work,
          const PartialFile& file, const Checkpoint& checkpoint);

}  // namespace sealant::prover::prepared
