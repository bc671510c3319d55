// Proofs and public inputs in files, as people and programs save them. Text may have a byte-order
// mark, any line ending, blank lines, spaces and either letter case. `label` names it in messages.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "prover/groth16.h"

namespace sealant::prover {

/// Proofs back to back, raw or in hex. Throws malformed_input.
std::vector<ProofBytes> parse_proofs(std::string_view contents, const std::string& label);
/// The same for exactly one.
ProofBytes parse_proof(std::string_view contents, const std::string& label);

/// One value a line or a JSON array of numbers or strings, in decimal or `0x` hex.
/// Throws malformed_input or value_not_in_field.
std::vector<Fr> parse_inputs(std::string_view contents, const std::string& label);

/// One `0x` value a line.
std::string format_inputs(std::span<const Fr> inputs);

}  // namespace sealant::prover
