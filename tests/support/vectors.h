// The public test data, as plain values. Each function skips the test where the data is absent.
#pragma once

#include <cstddef>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "prover/curve.h"

namespace sealant::test {

std::vector<std::byte> from_hex(std::string_view hex);

template <class Affine>
struct MsmVector {
  std::string name;
  std::vector<Affine> bases;
  std::vector<prover::Fr> scalars;
  Affine expected;
};

/// From EIP-2537, with the scalars reduced.
std::vector<MsmVector<prover::G1Affine>> g1_msm_vectors();
std::vector<MsmVector<prover::G2Affine>> g2_msm_vectors();

struct ProofVector {
  std::string name;
  std::filesystem::path vk;
  std::string proof_hex;
  std::vector<std::string> inputs_hex;  ///< Big-endian, without `0x`.
  bool valid = false;
};

/// Zcash's and Waves' proofs.
std::vector<ProofVector> proof_vectors();

/// A big-endian integer of any length, reduced.
prover::Fr scalar_from_hex(std::string_view hex);

}  // namespace sealant::test
