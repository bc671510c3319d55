#include "ipc/witness/blocks.h"

#include <algorithm>
#include <queue>
#include <utility>

#include "ipc/witness/codes.h"
#include "ipc/witness/view.h"

namespace sealant::witness {
namespace {

/// Null if the header is sound. `room` is what follows it in its extent.
const char* find_fault(const BlockHeader& header, std::size_t room) {
  if (header.magic != kBlockMagic) return "does not start with a block's magic number";
  if (static_cast<std::size_t>(header.vector) >= kVectorCount) return "names an unknown vector";
  if (header.encoding > Encoding::bits || header.reserved != 0) return "has an unknown encoding";
  if (is_density(header.vector) != (header.encoding == Encoding::bits)) {
    return "has an encoding that its vector cannot take";
  }
  if (header.count == 0 || header.count > kMaxBlockValues) return "has no values or too many";
  if (header.escapes > (header.encoding == Encoding::packed ? header.count : 0)) {
    return "has more escapes than it can use";
  }
  if (header.encoding == Encoding::bits && header.first % 64 != 0) {
    return "starts its bits inside a word";
  }
  if (payload_bytes(header.encoding, header.count, header.escapes) > room) return "is cut short";
  return nullptr;
}

void check_cover(Vector vector, std::span<const PlacedBlock> blocks, std::uint64_t size) {
  const std::string subject = std::string("vector ") + name(vector);
  std::uint64_t next = 0;
  for (const PlacedBlock& block : blocks) {
    if (block.header.first < next) {
      throw malformed(subject + " has value " + std::to_string(block.header.first) + " twice");
    }
    if (block.header.first > next) break;
    next += block.header.count;
  }
  if (next < size) {
    throw malformed(subject + " lacks value " + std::to_string(next) + " of " +
                    std::to_string(size));
  }
  if (!blocks.empty() &&
      std::uint64_t{blocks.back().header.first} + blocks.back().header.count > size) {
    throw malformed(subject + " has more than its " + std::to_string(size) + " values");
  }
}

}  // namespace

Error malformed(const std::string& cause) {
  return {Code::witness_malformed, "The witness is malformed: " + cause + ". Encode it again."};
}

std::uint32_t size_of(Vector vector, Shape shape) {
  switch (vector) {
    case Vector::inputs:
    case Vector::b_input_density:
      return shape.inputs;
    case Vector::aux:
    case Vector::a_aux_density:
    case Vector::b_aux_density:
      return shape.aux;
    default:
      return shape.rows;
  }
}

std::vector<PlacedBlock> find_blocks(Shape shape, std::span<const std::size_t> extent_bytes,
                                     const ReadHeader& read_header) {
  std::vector<PlacedBlock> blocks;
  // The extents take turns, so that the reader can fetch each one's next header meanwhile.
  std::queue<std::pair<std::uint32_t, std::size_t>> places;
  for (std::uint32_t extent = 0; extent < extent_bytes.size(); ++extent) places.emplace(extent, 0);
  for (; !places.empty(); places.pop()) {
    const auto [extent, offset] = places.front();
    const std::size_t room = extent_bytes[extent] - offset;
    if (room == 0) continue;
    BlockHeader header{};
    const char* fault = "is cut short";
    if (room >= sizeof header) {
      header = read_header(extent, offset);
      fault = find_fault(header, room - sizeof header);
    }
    if (fault != nullptr) {
      throw malformed("the block at byte " + std::to_string(offset) + " of extent " +
                      std::to_string(extent) + " " + fault);
    }
    if (blocks.size() == kMaxBlocks) {
      throw Error(Code::limit_exceeded, "The witness has more than " + std::to_string(kMaxBlocks) +
                                            " blocks. Put more values in each.");
    }
    blocks.push_back({header, extent, offset + sizeof header});
    places.emplace(extent, offset + block_bytes(header));
  }
  std::ranges::sort(blocks, {}, [](const PlacedBlock& block) {
    return std::pair(block.header.vector, block.header.first);
  });
  const auto vector_of = [](const PlacedBlock& block) { return block.header.vector; };
  for (std::size_t i = 0; i < kVectorCount; ++i) {
    const auto vector = static_cast<Vector>(i);
    check_cover(vector, std::ranges::equal_range(blocks, vector, {}, vector_of),
                size_of(vector, shape));
  }
  return blocks;
}

}  // namespace sealant::witness
