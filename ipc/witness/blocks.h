// Finding and checking a witness's blocks, in memory or in a file.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "io/base/error.h"
#include "ipc/witness/format.h"

namespace sealant::witness {

/// A checked copy of a block's header, and where its payload starts.
struct PlacedBlock {
  BlockHeader header;
  std::uint32_t extent;
  std::size_t payload_offset;
};

using ReadHeader = std::function<BlockHeader(std::uint32_t extent, std::size_t offset)>;

/// Reads each header once, and returns the blocks by vector and `first`. Throws witness_malformed
/// unless they lie inside their extents and cover each vector of `shape` exactly once.
std::vector<PlacedBlock> find_blocks(Shape shape, std::span<const std::size_t> extent_bytes,
                                     const ReadHeader& read_header);

std::uint32_t size_of(Vector vector, Shape shape);

Error malformed(const std::string& cause);

}  // namespace sealant::witness
