// Each of Filecoin's circuits is a head, then units that have the same rows and differ only in
// their values. A unit uses the head's variables and its own, so units can run in any order.
#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <variant>

#include "prover/filecoin/circuits/porep.h"
#include "prover/filecoin/circuits/post.h"
#include "prover/filecoin/circuits/snap.h"

namespace sealant::filecoin {

/// Calls `visitor` with the circuit of one partition.
void visit_circuit(const Circuit& circuit, const VanillaProofs& proofs, std::uint32_t partition,
                   auto visitor) {
  const SectorSize& size = *circuit.size;
  if (const auto* porep = std::get_if<PorepProofs>(&proofs)) {
    visitor(gadgets::PorepCircuit{size, *porep, porep->partitions.at(partition)});
  } else if (const auto* snap = std::get_if<SnapProofs>(&proofs)) {
    visitor(gadgets::SnapCircuit{size, *snap, partition});
  } else {
    const auto rest = std::span(std::get<PostProofs>(proofs).sectors)
                          .subspan(std::size_t{partition} * size.window_sectors);
    visitor(gadgets::PostCircuit{
        circuit, rest.first(std::min<std::size_t>(rest.size(), size.window_sectors))});
  }
}

}  // namespace sealant::filecoin
