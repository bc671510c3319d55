#include "ipc/witness/view.h"

#include <algorithm>
#include <atomic>
#include <bit>
#include <cstring>
#include <string>

#include "io/base/error.h"
#include "ipc/witness/blocks.h"
#include "ipc/witness/codes.h"

namespace sealant::witness {
namespace {

static_assert(std::endian::native == std::endian::little);

/// The fence keeps the compiler from reading `shared` again where the copy is meant.
void copy_once(void* to, const std::byte* shared, std::size_t bytes) {
  std::memcpy(to, shared, bytes);
  std::atomic_signal_fence(std::memory_order_seq_cst);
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
  std::vector<std::size_t> sizes(extents_.size());
  std::ranges::transform(extents_, sizes.begin(), &Extent::size);
  const auto read_header = [&](std::uint32_t extent, std::size_t offset) {
    BlockHeader header{};
    copy_once(&header, &extents_[extent][offset], sizeof header);
    const std::size_t next = offset + block_bytes(header);
    if (next < sizes[extent]) __builtin_prefetch(&extents_[extent][next]);
    return header;
  };
  for (const auto& [header, extent, offset] : find_blocks(shape, sizes, read_header)) {
    blocks_[static_cast<std::size_t>(header.vector)].push_back({extents_[extent].data() + offset,
                                                                extent, header.first, header.count,
                                                                header.escapes, header.encoding});
  }
}

std::uint32_t View::size(Vector vector) const { return size_of(vector, shape_); }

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
