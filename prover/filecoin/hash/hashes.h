// Filecoin's hashes outside a circuit.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>
#include <type_traits>
#include <vector>

#include "prover/filecoin/hash/poseidon_constants.h"
#include "prover/filecoin/hash/scalars.h"

namespace sealant::filecoin {

/// Whether to hash eight at a time: the processor can, and SEALANT_NO_AVX512 is not set.
bool use_simd();

/// The bytes of what is to be hashed.
class Message {
 public:
  /// An element is its 32 bytes; an integer is little-endian, at its own width.
  template <class... Parts>
  explicit Message(const Parts&... parts) {
    (add(parts), ...);
  }

  void add(const Fr& value) { add(bytes_of(value)); }
  void add(std::string_view text) { bytes_.insert(bytes_.end(), text.begin(), text.end()); }
  void add(const Bytes32& bytes) { bytes_.insert(bytes_.end(), bytes.begin(), bytes.end()); }
  template <std::unsigned_integral Integer>
  void add(Integer value) {
    for (std::size_t i = 0; i < sizeof value; ++i) bytes_.push_back(std::uint8_t(value >> (8 * i)));
  }

  [[nodiscard]] std::span<const std::uint8_t> bytes() const { return bytes_; }
  [[nodiscard]] Bytes32 sha256() const;
  /// The SHA-256 without its top two bits.
  [[nodiscard]] Fr sha256_element() const;

 private:
  std::vector<std::uint8_t> bytes_;
};

Fr poseidon(Poseidon hash, std::span<const Fr> preimage);
inline Fr poseidon(Poseidon hash, const Fr& first, const Fr& second) {
  return poseidon(hash, std::array{first, second});
}
/// The hashes of preimages that lie back to back.
std::vector<Fr> poseidon_each(Poseidon hash, std::span<const Fr> preimages);

/// A replica's commitment, from those to its labels and to its nodes.
inline Fr comm_r_of(const Fr& comm_c, const Fr& comm_r_last) {
  return poseidon(Poseidon::arity_2, comm_c, comm_r_last);
}

}  // namespace sealant::filecoin
