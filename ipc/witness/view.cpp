#include "ipc/witness/view.h"

#include <algorithm>
#include <atomic>
#include <bit>
#include <cstring>
#include <string>

#include "io/base/error.h"
#include "ipc/witness/codes.h"

namespace sealant::witness {
namespace {

static_assert(std::endian::native == std::endian::little);

/// The fence keeps the compiler from reading `shared` again where the copy is meant.
void copy_once(void* to, const std::byte* shared, std::size_t bytes) {
  std::memcpy(to, shared, bytes);
  std::atomic_signal_fence(std::memory_order_seq_cst);
}

Error malformed(const std::string& cause) {
  return {Code::witness_malformed, "The witness is malformed: " + cause + ". Encode it again."};
}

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

void check_cover(Vector vector, std::span<const Block> blocks, std::uint64_t size) {
  const std::string subject = std::string("vector ") + name(vector);
  std::uint64_t next = 0;
  for (const Block& block : blocks) {
    if (block.first < next) {
      throw malformed(subject + " has value " + std::to_string(block.first) + " twice");
    }
    if (block.first > next) break;
    next += block.count;
  }
  if (next < size) {
    throw malformed(subject + " lacks value " + std::to_string(next) + " of " +
                    std::to_string(size));
  }
  if (!blocks.empty() && std::uint64_t{blocks.back().first} + blocks.back().count > size) {
    throw malformed(subject + " has more than its " + std::to_string(size) + " values");
  }
}

[[noreturn]] void throw_not_in_field(Vector vector, std::size_t index) {
  throw Error(Code::value_not_in_field,
              std::string("Value ") + std::to_string(index) + " of vector " + name(vector) +
                  " is not below the field's modulus. Pass reduced scalars in Montgomery form.");
}

[[noreturn]] void throw_escape_count(Vector vector, const Block& block) {
  throw malformed(std::string("the block of vector ") + name(vector) + " at value " +
                  std::to_string(block.first) + " does not have the " +
                  std::to_string(block.escapes) + " escapes that it declares");
}

}  // namespace

View::View(Shape shape, std::vector<Extent> extents) : shape_(shape), extents_(std::move(extents)) {
  std::size_t total_blocks = 0;
  for (std::uint32_t index = 0; index < extents_.size(); ++index) {
    const Extent extent = extents_[index];
    for (std::size_t offset = 0; offset < extent.size();) {
      BlockHeader header{};
      const char* fault = "is cut short";
      if (extent.size() - offset >= sizeof header) {
        copy_once(&header, &extent[offset], sizeof header);
        fault = find_fault(header, extent.size() - offset - sizeof header);
      }
      if (fault != nullptr) {
        throw malformed("the block at byte " + std::to_string(offset) + " of extent " +
                        std::to_string(index) + " " + fault);
      }
      if (++total_blocks > kMaxBlocks) {
        throw Error(Code::limit_exceeded, "The witness has more than " +
                                              std::to_string(kMaxBlocks) +
                                              " blocks. Put more values in each.");
      }
      offset += sizeof header;
      blocks_[static_cast<std::size_t>(header.vector)].push_back({extent.data() + offset, index,
                                                                  header.first, header.count,
                                                                  header.escapes, header.encoding});
      offset += payload_bytes(header.encoding, header.count, header.escapes);
    }
  }
  for (std::size_t i = 0; i < kVectorCount; ++i) {
    std::ranges::sort(blocks_[i], {}, &Block::first);
    check_cover(static_cast<Vector>(i), blocks_[i], size(static_cast<Vector>(i)));
  }
}

std::uint32_t View::size(Vector vector) const {
  switch (vector) {
    case Vector::inputs:
    case Vector::b_input_density:
      return shape_.inputs;
    case Vector::aux:
    case Vector::a_aux_density:
    case Vector::b_aux_density:
      return shape_.aux;
    default:
      return shape_.rows;
  }
}

void unpack(Vector vector, const Block& block, std::span<Scalar> out) {
  if (block.encoding == Encoding::bits || out.size() < block.count) {
    throw Error(Code::internal, "unpack() needs a block of scalars and room for them.");
  }
  if (block.encoding == Encoding::raw) {
    copy_once(out.data(), block.payload, block.count * sizeof(Scalar));
    for (std::size_t i = 0; i < block.count; ++i) {
      if (!in_field(out[i])) throw_not_in_field(vector, block.first + i);
    }
    return;
  }
  const std::byte* escapes = block.payload + code_bytes(block.count);
  std::size_t taken = 0;
  std::uint64_t codes = 0;
  for (std::size_t i = 0; i < block.count; ++i, codes >>= 4) {
    if (i % kCodesPerWord == 0) copy_once(&codes, block.payload + (i / 2), sizeof codes);
    if ((codes & 15) != kEscapeCode) {
      out[i] = kCodeValues[codes & 15];
      continue;
    }
    if (taken == block.escapes) throw_escape_count(vector, block);
    copy_once(&out[i], escapes + (taken++ * sizeof(Scalar)), sizeof(Scalar));
    if (!in_field(out[i])) throw_not_in_field(vector, block.first + i);
  }
  if (taken != block.escapes) throw_escape_count(vector, block);
}

const char* name(Vector vector) {
  constexpr std::array<const char*, kVectorCount> kNames = {
      "inputs", "aux", "a", "b", "c", "a_aux_density", "b_input_density", "b_aux_density"};
  return kNames.at(static_cast<std::size_t>(vector));
}

}  // namespace sealant::witness
