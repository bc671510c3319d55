#include "prover/filecoin/hash/hashes.h"

#include <algorithm>
#include <array>
#include <cstdlib>

#include "prover/filecoin/gadgets/poseidon.h"
#include "prover/filecoin/system/evaluation.h"

namespace sealant::filecoin {

bool use_simd() {
  static const bool use = processor_has_simd() && std::getenv("SEALANT_NO_AVX512") == nullptr;
  return use;
}

Bytes32 Message::sha256() const {
  Bytes32 digest;
  blst_sha256(digest.data(), bytes_.data(), bytes_.size());
  return digest;
}

Fr Message::sha256_element() const {
  Bytes32 digest = sha256();
  digest.back() &= 0x3f;
  return *element_of(digest);
}

Fr poseidon(Poseidon hash, std::span<const Fr> preimage) {
  Evaluation<Fr> system;
  return gadgets::poseidon(system, hash, preimage);
}

std::vector<Fr> poseidon_each(Poseidon hash, std::span<const Fr> preimages) {
  const std::size_t arity = constants_of<Fr>(hash).width - 1;
  std::vector<Fr> digests(preimages.size() / arity);
  if (!use_simd()) {
    for (std::size_t i = 0; i < digests.size(); ++i) {
      digests[i] = poseidon(hash, preimages.subspan(i * arity, arity));
    }
    return digests;
  }
  Evaluation<SimdFr> system;
  std::array<SimdFr, kMaxPoseidonWidth> preimage;
  for (std::size_t first = 0; first < digests.size(); first += kSimdWays) {
    const std::size_t ways = std::min(kSimdWays, digests.size() - first);
    std::array<Fr, kSimdWays> values{};
    for (std::size_t i = 0; i < arity; ++i) {
      for (std::size_t way = 0; way < ways; ++way) {
        values[way] = preimages[((first + way) * arity) + i];
      }
      preimage[i] = load_simd(values.data());
    }
    store_simd(gadgets::poseidon(system, hash, {preimage.data(), arity}), values.data(), 1);
    std::copy_n(values.begin(), ways, &digests[first]);
  }
  return digests;
}

}  // namespace sealant::filecoin
