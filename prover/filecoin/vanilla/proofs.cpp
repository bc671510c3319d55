#include "prover/filecoin/vanilla/proofs.h"

#include <algorithm>

namespace sealant::filecoin {

bool LabelProof::operator==(const LabelProof& other) const {
  const auto same = [](const Fr& x, const Fr& y) { return x == y; };
  return layer == other.layer && node == other.node &&
         std::ranges::equal(parents, other.parents, same);
}

LabelProof label_proof(const PorepChallenge& challenge, unsigned layer) {
  const auto label_at = [&](std::size_t parent, unsigned in_layer) {
    return challenge.parents.at(parent).labels[in_layer - 1];
  };
  return {layer, challenge.data.position, label_inputs(layer, label_at)};
}

VanillaProofs blank_proofs(const Circuit& circuit) {
  const SectorSize& size = *circuit.size;
  const MerklePath data{.siblings = std::vector<Fr>(Tree::of_data(size).siblings())};
  const MerklePath replica{.siblings = std::vector<Fr>(Tree::of_replica(size).siblings())};
  if (circuit.kind == Kind::porep) {
    PorepChallenge challenge{data, replica, {std::vector<Fr>(size.layers), replica}};
    challenge.parents.fill(challenge.column);
    return PorepProofs{.partitions = {std::vector(size.porep_challenges, challenge)}};
  }
  if (circuit.kind == Kind::snap) {
    const SnapPartition partition{
        .apex_leaves = std::vector<Fr>(std::size_t{1} << size.log_apex_leaves),
        .challenges = std::vector(size.snap_challenges, SnapChallenge{replica, data, replica})};
    return SnapProofs{.partitions = {partition}};
  }
  return PostProofs{{SectorProof{.paths = std::vector(paths_of_sector(circuit.kind), replica)}}};
}

}  // namespace sealant::filecoin
