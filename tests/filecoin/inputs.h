// Vanilla proofs as tests hand them to a Generator.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "io/base/error.h"
#include "prover/filecoin/generator.h"
#include "prover/filecoin/testing/fabricate.h"

namespace sealant::test {

inline std::vector<std::byte> bytes_of_text(std::string_view text) {
  const auto bytes = std::as_bytes(std::span(text));
  return {bytes.begin(), bytes.end()};
}

inline std::string text_of(std::span<const std::byte> bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

inline filecoin::ProofType type_of(std::string_view circuit,
                                   filecoin::Variant variant = filecoin::Variant::current) {
  return proof_type(filecoin::find_circuit(circuit).value(), variant);
}

inline filecoin::Generator generator_of(const filecoin::VanillaInput& input) {
  return filecoin::Generator::of(input.statement, input.proofs);
}

}  // namespace sealant::test
