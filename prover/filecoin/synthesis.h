// Runs a circuit on all cores, and writes its witness.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <stop_token>

#include "ipc/witness/writer.h"
#include "prover/filecoin/plan.h"
#include "prover/filecoin/vanilla/proofs.h"

namespace sealant::filecoin {

/// `inputs` are the partition's public inputs, with the leading one. Returns false if the path of
/// a PoSt or a PoRep does not lead to its root: the witness is then of no use.
[[nodiscard]] bool synthesize(const Circuit& circuit, const VanillaProofs& proofs,
                              std::uint32_t partition, std::span<const Fr> inputs,
                              witness::Writer& writer, const std::stop_token& stop);

/// How many extents hold any witness of the circuit.
std::uint64_t count_extents(const Circuit& circuit, std::size_t extent_bytes);

}  // namespace sealant::filecoin
