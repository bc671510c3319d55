// Reading a witness from memory that its writer can still change.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "ipc/witness/format.h"

namespace sealant::witness {

/// The used bytes of one segment or file body. Starts on a 32-byte boundary.
using Extent = std::span<const std::byte>;

/// A checked, private copy of a block's header. Only the payload is still shared.
struct Block {
  const std::byte* payload;
  std::uint32_t extent;  ///< Which of the view's extents holds it.
  std::uint32_t first;
  std::uint32_t count;
  std::uint32_t escapes;
  Encoding encoding;
};

/// One partition's witness. It borrows the extents' memory.
class View {
 public:
  /// Reads each block header once. Throws witness_malformed unless the blocks lie inside their
  /// extents and cover each vector of `shape` exactly once.
  View(Shape shape, std::vector<Extent> extents);

  [[nodiscard]] const Shape& shape() const { return shape_; }
  [[nodiscard]] std::span<const Extent> extents() const { return extents_; }
  [[nodiscard]] std::uint32_t size(Vector vector) const;
  /// In order of `first`.
  [[nodiscard]] std::span<const Block> blocks(Vector vector) const {
    return blocks_[static_cast<std::size_t>(vector)];
  }

 private:
  Shape shape_;
  std::vector<Extent> extents_;
  std::array<std::vector<Block>, kVectorCount> blocks_;
};

/// Expands a raw or packed block of `vector` into `out`, which holds `block.count` scalars.
/// Throws value_not_in_field, naming the vector and the index, or witness_malformed where the
/// escape codes do not number `block.escapes`.
void unpack(Vector vector, const Block& block, std::span<Scalar> out);

/// The vector's name, for messages.
const char* name(Vector vector);

}  // namespace sealant::witness
