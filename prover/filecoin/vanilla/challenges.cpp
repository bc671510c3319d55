#include "prover/filecoin/vanilla/challenges.h"

#include <sodium.h>

#include <algorithm>
#include <bit>
#include <cstring>
#include <string_view>
#include <utility>

#include "prover/filecoin/hash/hashes.h"

namespace sealant::filecoin {
namespace {

using namespace std::string_view_literals;

Bytes32 porep_id(const ProofType& type) { return std::bit_cast<Bytes32>(Words{type.registered}); }

/// Any node but the first.
std::uint64_t challenge_from(const Bytes32& random, const SectorSize& size) {
  std::uint64_t rest = 0;
  for (std::size_t i = random.size(); i-- > 0;)
    rest = ((rest << 8) | random[i]) % (size.nodes() - 1);
  return rest + 1;
}

/// One of the two ChaCha20 streams of a synthetic PoRep.
class SyntheticStream {
 public:
  SyntheticStream(std::string_view purpose, const Message& message) {
    const Message tag("filecoin.io|PoRep|1|Synthetic|1|"sv, purpose);
    crypto_generichash(key_.data(), key_.size(), message.bytes().data(), message.bytes().size(),
                       tag.bytes().data(), tag.bytes().size());
  }

  /// The stream as a list of Items.
  template <class Item>
  [[nodiscard]] Item at(std::uint32_t index) const {
    constexpr std::array<std::uint8_t, 12> kNonce = {"synth-porep"};
    std::array<Item, 64 / sizeof(Item)> block{};
    auto* bytes = reinterpret_cast<std::uint8_t*>(block.data());
    crypto_stream_chacha20_ietf_xor_ic(bytes, bytes, sizeof block, kNonce.data(),
                                       index / std::uint32_t{block.size()}, key_.data());
    return block[index % block.size()];
  }

 private:
  Bytes32 key_{};
};

/// ChaCha with eight rounds, which libsodium lacks.
std::array<std::uint64_t, 8> chacha8_block(const Bytes32& key, std::uint32_t counter) {
  std::array<std::uint32_t, 16> start{};
  std::ranges::copy("expand 32-byte k"sv, reinterpret_cast<char*>(start.data()));
  std::memcpy(&start[4], key.data(), key.size());
  start[12] = counter;
  auto x = start;
  for (unsigned round = 0; round < 8; ++round) {
    for (unsigned column = 0; column < 4; ++column) {
      // Even rounds mix columns, and odd ones diagonals.
      const auto at = [&](unsigned row) -> std::uint32_t& {
        return x[(4 * row) + ((column + (row * (round % 2))) % 4)];
      };
      for (const auto& [first, second] : {std::pair{16, 12}, {8, 7}}) {
        at(3) = std::rotl(at(3) ^ (at(0) += at(1)), first);
        at(1) = std::rotl(at(1) ^ (at(2) += at(3)), second);
      }
    }
  }
  for (std::size_t i = 0; i < x.size(); ++i) x[i] += start[i];
  return std::bit_cast<std::array<std::uint64_t, 8>>(x);
}

/// The node before, and five that bucket sampling draws in a graph of five times as many nodes.
void drg_parents(const ProofType& type, std::uint64_t node, std::span<std::uint64_t> out) {
  constexpr std::uint64_t kDrawn = kDrgParents - 1;
  if (node < 2) return;
  Bytes32 key = Message("Filecoin_DRSample"sv, porep_id(type)).sha256();
  std::memcpy(&key[28], &node, 4);
  const std::array blocks = {chacha8_block(key, 0), chacha8_block(key, 1)};
  const auto random = [&](std::size_t i) { return blocks[i / 8][i % 8]; };

  const std::uint64_t start = node * kDrawn;
  for (std::size_t i = 0; i < kDrawn; ++i) {
    const std::uint64_t bucket = (random(2 * i) % std::bit_width(start - 1)) + 1;
    const std::uint64_t most = std::min(start, std::uint64_t{1} << bucket);
    const std::uint64_t least = std::max<std::uint64_t>(2, most / 2);
    out[i] = (start - least - (random((2 * i) + 1) % (most - least + 1))) / kDrawn;
  }
  out[kDrawn] = node - 1;
  if (type.variant != Variant::v1) std::ranges::rotate(out, out.end() - 1);
}

/// A Feistel network permutes the graph's edges, and is repeated until it lands on one.
void expander_parents(const ProofType& type, std::uint64_t node, std::span<std::uint64_t> out) {
  const auto keys = std::bit_cast<Words>(Message("Filecoin_Feistel"sv, porep_id(type)).sha256());
  const std::uint64_t edges = type.circuit.size->nodes() * out.size();
  const unsigned half_bits = std::bit_width(edges) / 2;
  const std::uint64_t mask = (std::uint64_t{1} << half_bits) - 1;
  const auto round = [&](std::uint64_t half, std::uint64_t key) {
    const std::array message = {__builtin_bswap64(half), __builtin_bswap64(key)};
    std::array<std::uint64_t, 8> digest;
    crypto_generichash(reinterpret_cast<std::uint8_t*>(digest.data()), sizeof digest,
                       reinterpret_cast<const std::uint8_t*>(message.data()), sizeof message,
                       nullptr, 0);
    return __builtin_bswap64(digest[0]) & mask;
  };
  for (std::size_t i = 0; i < out.size(); ++i) {
    std::uint64_t edge = (node * out.size()) + i;
    do {
      std::uint64_t left = edge >> half_bits;
      std::uint64_t right = edge & mask;
      for (std::size_t k = 0; k < 3; ++k) left = std::exchange(right, left ^ round(right, keys[k]));
      edge = (left << half_bits) | right;
    } while (edge >= edges);
    // The first graph cut the edge's number to 32 bits.
    out[i] = (type.variant == Variant::v1 ? static_cast<std::uint32_t>(edge) : edge) / out.size();
  }
}

}  // namespace

Fr replica_id_of(const ProofType& type, const Bytes32& prover_id, std::uint64_t sector,
                 const Bytes32& ticket, const Fr& comm_d) {
  return Message(prover_id, __builtin_bswap64(sector), ticket, comm_d, porep_id(type))
      .sha256_element();
}

std::vector<std::uint64_t> porep_challenges(const ProofType& type, const PorepProofs& proofs) {
  const SectorSize& size = *type.circuit.size;
  const SyntheticStream candidates("Generation", Message(proofs.replica_id, proofs.comm_r));
  const SyntheticStream selection("Selection", Message(proofs.replica_id, proofs.seed));
  const auto random = [&](std::uint32_t j) {
    if (type.variant == Variant::synthetic) {
      const std::uint32_t count = 1U << std::min(size.log_nodes, 18U);
      return candidates.at<Bytes32>(selection.at<std::uint32_t>(j) % count);
    }
    if (type.variant == Variant::non_interactive) {
      return Message("filecoin.io|PoRep|1|NonInteractive|1"sv, proofs.replica_id, proofs.comm_r, j)
          .sha256();
    }
    return Message(proofs.replica_id, proofs.seed, j).sha256();
  };
  std::vector<std::uint64_t> nodes(type.partitions() * size.porep_challenges);
  for (std::uint32_t j = 0; j < nodes.size(); ++j) nodes[j] = challenge_from(random(j), size);
  return nodes;
}

std::array<std::uint64_t, kParents> parents_of(const ProofType& type, std::uint64_t node) {
  std::array<std::uint64_t, kParents> parents{};
  drg_parents(type, node, std::span(parents).first(kDrgParents));
  expander_parents(type, node, std::span(parents).subspan(kDrgParents));
  return parents;
}

Fr label_of(const Fr& replica_id, std::uint32_t layer, std::uint64_t node,
            std::span<const Fr> parents) {
  constexpr std::uint64_t kPadding = 0;
  Message message(replica_id, __builtin_bswap32(layer), __builtin_bswap64(node),
                  std::uint32_t{kPadding}, kPadding, kPadding);
  for (const Fr& parent : parents) message.add(parent);
  return message.sha256_element();
}

std::vector<std::uint64_t> post_challenges(const ProofType& type, const Bytes32& randomness,
                                           std::uint64_t sector, std::uint64_t place) {
  std::vector<std::uint64_t> nodes(paths_of_sector(type.circuit.kind));
  std::uint64_t index = type.variant == Variant::v1 ? place * nodes.size() : 0;
  for (std::uint64_t& node : nodes) {
    const auto digest = std::bit_cast<Words>(Message(randomness, sector, index++).sha256());
    node = digest[0] % type.circuit.size->nodes();
  }
  return nodes;
}

std::vector<std::uint64_t> snap_challenges(const SectorSize& size, const Fr& comm_r_new,
                                           std::uint32_t partition) {
  const SnapDigests digests(size);
  std::vector<std::uint64_t> nodes;
  for (unsigned j = 0; j < digests.count; ++j) {
    const Words digest = prover::to_words(
        poseidon(Poseidon::randomness, comm_r_new, element((partition * digests.count) + j)));
    for (unsigned i = 0; i < digests.challenges_each; ++i) {
      std::uint64_t node = partition;
      for (unsigned bit = (i + 1) * digests.challenge_bits; bit-- > i * digests.challenge_bits;) {
        node = (node << 1) | ((digest[bit / 64] >> (bit % 64)) & 1);
      }
      nodes.push_back(node);
    }
  }
  nodes.resize(size.snap_challenges);
  return nodes;
}

Fr snap_rho(const SectorSize& size, const SnapProofs& proofs, std::uint64_t node) {
  const Fr phi = poseidon(Poseidon::randomness, proofs.comm_d_new, proofs.comm_r_old);
  return poseidon(Poseidon::randomness, phi, element(node >> snap_low_bits(size)));
}

}  // namespace sealant::filecoin
