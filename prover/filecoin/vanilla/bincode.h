// The vanilla proofs of SnapDeals and the PoSts, in the bincode that filecoin-ffi returns.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "prover/filecoin/vanilla/proofs.h"

namespace sealant::filecoin {

/// Of one SnapDeals partition, or one sector of a PoSt. Several lie back to back.
std::size_t bincode_bytes(const Circuit& circuit);

/// These read on all cores, and throw malformed_input. A value outside the field makes its
/// partition or sector unreadable.
std::vector<SnapPartition> read_snap_partitions(const ProofType& type,
                                                std::span<const std::byte> bytes);
PostProofs read_post_proofs(const ProofType& type, std::span<const std::byte> bytes);

std::vector<std::byte> to_bincode(const Circuit& circuit,
                                  std::span<const SnapPartition> partitions);
std::vector<std::byte> to_bincode(const Circuit& circuit, std::span<const SectorProof> sectors);

}  // namespace sealant::filecoin
