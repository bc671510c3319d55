// Proofs as operators meet them.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "prover/groth16.h"

namespace sealant::cli {

/// One proof for each partition: raw, in hex, in base64 as Lotus shows them, after `\x` as Curio's
/// database does, or in the report of a `prove` command. Throws malformed_input, naming `label`.
std::vector<prover::ProofBytes> read_proofs(std::string_view contents, const std::string& label);

}  // namespace sealant::cli
