// The bytes of a witness, in segments and in witness files. All integers are little-endian.
//
// A partition's witness is a set of blocks, in any order, that together cover each of its eight
// vectors exactly once. A block is a 32-byte header and a payload that is a multiple of 32 bytes.
// Blocks lie back to back from the start of an extent (a segment, or a file's body) and never cross
// its end. Padding is written as zeros and is not trusted. A client can change a segment at any
// time, so the agent reads each header once, and does not trust that the escape codes number
// `escapes`.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

namespace sealant::witness {

/// An element of BLS12-381's scalar field in Montgomery form: the layout of `blst_fr`.
using Scalar = std::array<std::uint64_t, 4>;

enum class Vector : std::uint8_t {
  inputs = 0,  ///< Public inputs; the first is one.
  aux = 1,
  a = 2,  ///< The three sides of each row a * b = c, with the row that each input adds.
  b = 3,
  c = 4,
  a_aux_density = 5,  ///< One bit per variable: whether the query has a base for it.
  b_input_density = 6,
  b_aux_density = 7,
};
inline constexpr std::size_t kVectorCount = 8;

enum class Encoding : std::uint8_t {
  /// `count` scalars.
  raw = 0,
  /// `count` 4-bit codes, low nibble first, padded; then `escapes` scalars. A code is a value from
  /// -7 to 7 in two's complement, or kEscapeCode for the block's next scalar.
  packed = 1,
  /// `count` bits, lowest first, padded. For densities only; `first` is a multiple of 64.
  bits = 2,
};

inline constexpr std::uint32_t kBlockMagic = 0x31425753;  // "SWB1"
inline constexpr std::uint32_t kMaxBlockValues = 1U << 16;
/// In one partition. The largest takes about 15,000 full blocks.
inline constexpr std::size_t kMaxBlocks = std::size_t{1} << 20;
inline constexpr unsigned kEscapeCode = 8;

struct BlockHeader {
  std::uint32_t magic;
  Vector vector;
  Encoding encoding;
  std::uint16_t reserved;  ///< Zero.
  std::uint32_t first;     ///< Index in the vector of the block's first value.
  std::uint32_t count;     ///< 1 to kMaxBlockValues.
  std::uint32_t escapes;   ///< At most `count`; zero unless packed.
  std::array<std::uint32_t, 3> padding;
};
static_assert(sizeof(BlockHeader) == 32);

constexpr std::size_t code_bytes(std::uint32_t count) {
  return (count + std::size_t{63}) / 64 * 32;
}

constexpr std::size_t payload_bytes(Encoding encoding, std::uint32_t count, std::uint32_t escapes) {
  if (encoding == Encoding::raw) return count * sizeof(Scalar);
  if (encoding == Encoding::packed) return code_bytes(count) + (escapes * sizeof(Scalar));
  return (count + std::size_t{255}) / 256 * 32;
}

constexpr std::size_t block_bytes(const BlockHeader& header) {
  return sizeof header + payload_bytes(header.encoding, header.count, header.escapes);
}

/// The lengths of a partition's vectors.
struct Shape {
  std::uint32_t rows = 0;
  std::uint32_t inputs = 0;
  std::uint32_t aux = 0;

  bool operator==(const Shape&) const = default;
};

/// A witness file holds one partition: this header, then `body_bytes` of blocks.
struct FileHeader {
  std::array<char, 8> magic;  ///< "SEALWTNS"
  std::uint32_t version;      ///< 1
  Shape shape;
  std::uint64_t body_bytes;
  std::array<std::uint8_t, 32> padding;
};
static_assert(sizeof(FileHeader) == 64);

}  // namespace sealant::witness
