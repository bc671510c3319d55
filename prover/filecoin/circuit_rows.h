#pragma once

#include <filesystem>

#include "prover/filecoin/facts.h"
#include "prover/prepared/circuit_rows.h"

namespace sealant::filecoin {

/// For preparing the circuit's bases. Its stretches are its head and its units.
prover::prepared::CircuitRows rows_of(const Circuit& circuit);

inline std::filesystem::path prepared_path(const std::filesystem::path& folder,
                                           const Circuit& circuit) {
  return folder / (circuit.name() + ".prepared");
}

}  // namespace sealant::filecoin
