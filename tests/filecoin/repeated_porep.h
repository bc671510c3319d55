// A 32 GiB sector's non-interactive PoRep, whose 126 partitions repeat one. It holds only by the
// rule here: the chain's challenges depend on a sealed sector.
#pragma once

#include "prover/filecoin/testing/fabricate.h"

namespace sealant::test {

/// For every partition, those of an interactive PoRep's first.
inline std::vector<std::uint64_t> repeated_challenges(const filecoin::ProofType& type,
                                                      const filecoin::PorepProofs& proofs) {
  const std::size_t each = type.circuit.size->porep_challenges;
  auto nodes = filecoin::porep_challenges(filecoin::proof_type(type.circuit), proofs);
  nodes.resize(type.partitions() * each);
  for (std::size_t i = each; i < nodes.size(); ++i) nodes[i] = nodes[i - each];
  return nodes;
}

inline filecoin::VanillaInput repeated_porep(std::string_view sector_size = "32GiB") {
  const filecoin::Circuit circuit{filecoin::Kind::porep, &filecoin::parse_sector_size(sector_size)};
  return filecoin::fabricate(filecoin::proof_type(circuit, filecoin::Variant::non_interactive),
                             {.challenges = repeated_challenges})
      .encoded();
}

}  // namespace sealant::test
