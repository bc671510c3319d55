// Vanilla proofs: the Merkle paths and labels that a SNARK then proves knowledge of. The readers
// give every list the length that the proof type calls for.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <variant>
#include <vector>

#include "prover/filecoin/facts.h"
#include "prover/filecoin/vanilla/tree.h"

namespace sealant::filecoin {

/// A node's labels in all layers, and the path from their hash to comm_c.
struct ColumnProof {
  std::vector<Fr> labels;
  MerklePath path;
};

/// What one label was hashed from. The columns say the same, and the circuit uses those.
struct LabelProof {
  std::uint64_t layer = 0;  ///< From 1.
  std::uint64_t node = 0;
  std::vector<Fr> parents;

  bool operator==(const LabelProof& other) const;
};

/// What a label of `layer` hashes, from `label_at(parent, in_layer)`.
std::vector<Fr> label_inputs(unsigned layer, auto label_at) {
  const std::size_t count = parents_in_layer(layer);
  std::vector<Fr> inputs;
  inputs.reserve(kLabelInputs);
  for (std::size_t i = 0; i < kLabelInputs; ++i) {
    inputs.push_back(i < count ? label_at(i, parent_layer(layer, i)) : inputs[i - count]);
  }
  return inputs;
}

struct PorepChallenge {
  MerklePath data;
  MerklePath replica;
  ColumnProof column;
  std::array<ColumnProof, kParents> parents;
  std::vector<LabelProof> labelings;
  LabelProof encoding;
};

/// As the challenge's columns give it.
LabelProof label_proof(const PorepChallenge& challenge, unsigned layer);

struct PorepProofs {
  Fr replica_id{};
  Fr comm_d{};
  Fr comm_r{};
  Bytes32 seed{};
  Bytes32 ticket{};
  std::vector<std::vector<PorepChallenge>> partitions;
};

struct SnapChallenge {
  MerklePath old_replica;
  MerklePath data;
  MerklePath new_replica;
};

struct SnapPartition {
  Fr comm_c{};
  /// The level of the new data's tree at which this partition's share has 128 nodes (2 KiB: 8).
  std::vector<Fr> apex_leaves;
  std::vector<SnapChallenge> challenges;
  std::string unreadable;  ///< Where its first value outside the field is, if it has one.
};

struct SnapProofs {
  Fr comm_r_old{};
  Fr comm_d_new{};
  Fr comm_r_new{};
  std::vector<SnapPartition> partitions;
};

struct SectorProof {
  std::uint64_t sector = 0;
  Fr comm_r{};
  Fr comm_c{};
  Fr comm_r_last{};
  std::vector<MerklePath> paths;
  std::string unreadable;  ///< As a SnapPartition's.
};

struct PostProofs {
  std::vector<SectorProof> sectors;
};

using VanillaProofs = std::variant<PorepProofs, SnapProofs, PostProofs>;

constexpr unsigned paths_of_sector(Kind kind) {
  return kind == Kind::winning ? kWinningChallenges : kWindowChallenges;
}

/// One partition of zeros, with the lists that the circuit reads.
VanillaProofs blank_proofs(const Circuit& circuit);

}  // namespace sealant::filecoin
