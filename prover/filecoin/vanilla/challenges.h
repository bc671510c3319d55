// Which nodes a proof must open, and which nodes a label depends on, as the chain derives them.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "prover/filecoin/facts.h"
#include "prover/filecoin/vanilla/proofs.h"

namespace sealant::filecoin {

Fr replica_id_of(const ProofType& type, const Bytes32& prover_id, std::uint64_t sector,
                 const Bytes32& ticket, const Fr& comm_d);

/// Of all partitions, in order. It reads only the public values of `proofs`.
std::vector<std::uint64_t> porep_challenges(const ProofType& type, const PorepProofs& proofs);

/// porep_challenges, or a test's: nobody can meet a non-interactive PoRep's at full size without
/// sealing a sector.
using ChallengeRule = decltype(&porep_challenges);

/// The DRG parents, then the expander parents.
std::array<std::uint64_t, kParents> parents_of(const ProofType& type, std::uint64_t node);

/// `parents` has kLabelInputs labels.
Fr label_of(const Fr& replica_id, std::uint32_t layer, std::uint64_t node,
            std::span<const Fr> parents);

/// `place` counts the proof's sectors across its partitions.
std::vector<std::uint64_t> post_challenges(const ProofType& type, const Bytes32& randomness,
                                           std::uint64_t sector, std::uint64_t place);

/// A SnapDeals partition cuts the low bits of its challenges from a few hashes.
struct SnapDigests {
  explicit SnapDigests(const SectorSize& size)
      : challenge_bits(size.log_nodes - size.log_snap_partitions),
        challenges_each(254 / challenge_bits),
        count((size.snap_challenges + challenges_each - 1) / challenges_each) {}

  unsigned challenge_bits;
  unsigned challenges_each;
  unsigned count;
};

std::vector<std::uint64_t> snap_challenges(const SectorSize& size, const Fr& comm_r_new,
                                           std::uint32_t partition);

/// The first public input: the partition's number, and above it a bit that selects how many of a
/// node's high bits its rho depends on.
constexpr std::uint64_t snap_selection(const SectorSize& size, std::uint32_t partition) {
  return partition | (std::uint64_t{1} << (size.log_snap_partitions + size.high_bit_choice));
}

/// So many low bits of a node do not change its rho.
constexpr unsigned snap_low_bits(const SectorSize& size) {
  return size.log_nodes - size.high_bit_choices.at(size.high_bit_choice);
}

/// The factor by which a node's data enters the new replica.
Fr snap_rho(const SectorSize& size, const SnapProofs& proofs, std::uint64_t node);

}  // namespace sealant::filecoin
