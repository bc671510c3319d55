#include "tests/support/vectors.h"

#include <array>
#include <bit>
#include <nlohmann/json.hpp>

#include "tests/support/files.h"

namespace sealant::test {

using namespace prover;

namespace {

nlohmann::json read_json(std::string_view name) {
  return nlohmann::json::parse(read_file(data_file(name)));
}

std::string_view take(std::string_view& hex, std::size_t bytes) {
  const std::string_view taken = hex.substr(0, 2 * bytes);
  hex.remove_prefix(taken.size());
  return taken;
}

/// Coordinates of 64 bytes each, in the order that blst keeps them in memory.
template <class Affine>
Affine take_point(std::string_view& hex) {
  std::array<blst_fp, sizeof(Affine) / sizeof(blst_fp)> coordinates{};
  for (blst_fp& coordinate : coordinates) {
    const std::vector<std::byte> bytes = from_hex(take(hex, 64));
    blst_fp_from_bendian(&coordinate, reinterpret_cast<const std::uint8_t*>(&bytes.at(16)));
  }
  return std::bit_cast<Affine>(coordinates);
}

template <class Affine>
std::vector<MsmVector<Affine>> msm_vectors(std::string_view file) {
  std::vector<MsmVector<Affine>> vectors;
  for (const auto& entry : read_json(file)) {
    auto expected = entry.at("Expected").get<std::string_view>();
    MsmVector<Affine> vector{.name = entry.at("Name"), .expected = take_point<Affine>(expected)};
    for (auto input = entry.at("Input").get<std::string_view>(); !input.empty();) {
      vector.bases.push_back(take_point<Affine>(input));
      vector.scalars.push_back(scalar_from_hex(take(input, 32)));
    }
    vectors.push_back(std::move(vector));
  }
  return vectors;
}

}  // namespace

std::vector<std::byte> from_hex(std::string_view hex) {
  std::vector<std::byte> bytes;
  while (!hex.empty())
    bytes.push_back(std::byte(std::stoi(std::string(take(hex, 1)), nullptr, 16)));
  return bytes;
}

Fr scalar_from_hex(std::string_view hex) {
  const std::vector<std::byte> bytes = from_hex(hex);
  blst_scalar reduced;
  blst_scalar_from_be_bytes(&reduced, reinterpret_cast<const std::uint8_t*>(bytes.data()),
                            bytes.size());
  Fr scalar;
  blst_fr_from_scalar(&scalar, &reduced);
  return scalar;
}

std::vector<MsmVector<G1Affine>> g1_msm_vectors() {
  return msm_vectors<G1Affine>("eip2537/msm_G1_bls.json");
}

std::vector<MsmVector<G2Affine>> g2_msm_vectors() {
  return msm_vectors<G2Affine>("eip2537/mul_G2_bls.json");
}

std::vector<ProofVector> proof_vectors() {
  std::vector<ProofVector> vectors;
  for (const std::string_view file : {"zcash/sapling-output-proofs.json", "waves/proofs.json"}) {
    for (const auto& entry : read_json(file)) {
      vectors.push_back({.name = entry.at("name"),
                         .vk = data_file(file).parent_path() / entry.at("vk").get<std::string>(),
                         .proof_hex = entry.at("proof"),
                         .inputs_hex = entry.at("inputs"),
                         .valid = entry.at("valid")});
    }
  }
  return vectors;
}

}  // namespace sealant::test
