// What a Filecoin proof claims: its type and its public values.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

namespace sealant::filecoin {

/// The four circuits. The numbers are those of the protocol.
enum class Kind : std::uint8_t { porep = 1, snap = 2, window = 3, winning = 4 };

/// As Filecoin stores it. A field element is a little-endian integer.
using Bytes32 = std::array<std::uint8_t, 32>;

struct Statement {
  Kind kind = Kind::porep;
  /// The chain's RegisteredSealProof, RegisteredUpdateProof or RegisteredPoStProof.
  std::uint32_t registered_proof = 0;

  /// Shown in the queue. With both, a PoRep's replica id is checked.
  std::optional<Bytes32> prover_id;
  std::optional<std::uint64_t> sector;

  std::optional<Bytes32> randomness;  ///< Of a PoSt.
  /// Of a WindowPoSt's first partition. Only the old proof types 5 to 9 depend on it.
  std::uint32_t first_partition = 0;

  std::optional<Bytes32> comm_r_old;  ///< These three, of a SnapDeals update.
  std::optional<Bytes32> comm_r_new;
  std::optional<Bytes32> comm_d_new;

  bool operator==(const Statement&) const = default;
};

/// A prover id is the miner's number in LEB128, padded with zeros.
Bytes32 prover_id_of(std::uint64_t miner);
/// The number in an address such as "f01000". Nothing for any other text.
std::optional<std::uint64_t> parse_miner(std::string_view address);
/// Nothing for bytes that are no miner's id.
std::optional<std::uint64_t> miner_of(const Bytes32& prover_id);

}  // namespace sealant::filecoin
