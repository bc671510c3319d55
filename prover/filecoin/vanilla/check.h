// Checks vanilla proofs against their public values, before any of them is proved.
#pragma once

#include <cstdint>
#include <stop_token>
#include <vector>

#include "ipc/statement.h"
#include "prover/filecoin/vanilla/challenges.h"
#include "prover/filecoin/vanilla/proofs.h"

namespace sealant::filecoin {

/// For each partition, with the leading one.
using PublicInputs = std::vector<std::vector<Fr>>;

enum class Scope : std::uint8_t {
  all,
  /// What must precede the first partition's synthesis. It leaves out a seal's other partitions,
  /// and the hashes along a PoSt's paths, which the synthesis computes anyway.
  start,
};

/// Returns the inputs that a verifier derives from the public values: a proof that passes the
/// pairing check with them passes the chain's. Throws vanilla_invalid, with the first place that
/// does not hold and all of a PoSt's faulty sectors; or cancelled.
PublicInputs check(const ProofType& type, const Statement& statement, const VanillaProofs& proofs,
                   const std::stop_token& stop, ChallengeRule rule = porep_challenges,
                   Scope scope = Scope::all);

}  // namespace sealant::filecoin
