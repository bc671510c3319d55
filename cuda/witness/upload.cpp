#include "cuda/witness/upload.h"

#include <bit>
#include <utility>

namespace sealant::cuda {
namespace {

using witness::Vector;

constexpr std::array kValueVectors{Vector::inputs, Vector::aux, Vector::a, Vector::b, Vector::c};
/// Twice what the largest witness has, in blocks of the largest size.
constexpr std::size_t kUsualBlocks = 16384;

}  // namespace

WitnessUpload::WitnessUpload()
    : table_(Buffer::Kind::pinned, kUsualBlocks * sizeof(DeviceBlock)),
      fault_(Buffer::Kind::pinned, sizeof(u32)) {}

void WitnessUpload::fetch(Stepper& stepper, const witness::View& view,
                          std::span<std::byte> staging) {
  stepper.compute.record(staging_free_);
  stepper.witness.wait_for(staging_free_);
  extents_.clear();
  for (const witness::Extent extent : view.extents()) {
    const std::size_t room = round_up(extent.size(), sizeof(Fr));
    if (room <= staging.size()) {
      stepper.witness.copy(staging.data(), extent.data(), extent.size());
      extents_.push_back(staging.data());
      staging = staging.subspan(room);
    } else {
      extents_.push_back(extent.data());
    }
  }
  stepper.witness.record(fetched_);
}

void WitnessUpload::open(Stepper& stepper, const witness::View& view, bool fetched) {
  std::size_t count = 0;
  for (const Vector vector : kValueVectors) count += view.blocks(vector).size();
  if (count * sizeof(DeviceBlock) > table_.size()) {
    table_ = Buffer(Buffer::Kind::pinned, std::bit_ceil(count) * sizeof(DeviceBlock));
  }
  auto* next = table_.data<DeviceBlock>();
  for (const Vector vector : kValueVectors) {
    vectors_[static_cast<std::size_t>(vector)].blocks = {next, view.blocks(vector).size()};
    for (const witness::Block& block : view.blocks(vector)) {
      const std::ptrdiff_t offset = block.payload - view.extents()[block.extent].data();
      *next++ = {fetched ? extents_[block.extent] + offset : block.payload, block.first,
                 block.count, block.escapes, block.encoding == witness::Encoding::packed};
    }
  }
  *fault_.data<u32>() = 0;
  if (fetched) stepper.compute.wait_for(fetched_);
}

std::span<std::byte> WitnessUpload::copy_ahead(const Card& card, Stepper& stepper,
                                               const witness::View& view,
                                               std::span<const Vector> vectors,
                                               std::span<std::byte> room) {
  stepper.compute.record(staging_free_);
  stepper.witness.wait_for(staging_free_);
  std::shared_future<void> earlier;
  for (const Vector vector : vectors) {
    OpenVector& open = vectors_[static_cast<std::size_t>(vector)];
    std::vector<std::pair<std::byte*, std::span<const std::byte>>> copies;
    for (std::size_t i = 0; i < open.blocks.size(); ++i) {
      const witness::Block& block = view.blocks(vector)[i];
      const std::size_t bytes = witness::payload_bytes(block.encoding, block.count, block.escapes);
      if (open.blocks[i].payload != block.payload || bytes > room.size()) continue;
      open.blocks[i].payload = room.data();
      copies.emplace_back(room.data(), std::span(block.payload, bytes));
      room = room.subspan(bytes);
    }
    if (copies.empty()) continue;
    const auto copy = [&card, &stepper, &open, earlier, copies = std::move(copies)] {
      if (earlier.valid()) earlier.get();
      select(card);
      for (const auto& [to, from] : copies) stepper.witness.copy(to, from.data(), from.size());
      stepper.witness.record(open.copied);
    };
    earlier = open.copying = std::async(std::launch::async, copy);
  }
  return room;
}

void WitnessUpload::await_copying() {
  for (OpenVector& open : vectors_) {
    if (open.copying.valid()) std::exchange(open.copying, {}).wait();
  }
}

std::span<const DeviceBlock> WitnessUpload::await_blocks(Stepper& stepper, Vector vector) {
  OpenVector& open = vectors_[static_cast<std::size_t>(vector)];
  if (open.copying.valid()) {
    std::exchange(open.copying, {}).get();
    stepper.compute.wait_for(open.copied);
  }
  return open.blocks;
}

void WitnessUpload::classify(Stepper& stepper, Vector vector, Fr* values, const Classes& classes) {
  cuda::classify(stepper.compute, await_blocks(stepper, vector), values, fault_.data<u32>(),
                 classes);
}

void WitnessUpload::expand(Stepper& stepper, Vector vector, const Fr& scale, Fr* values,
                           u32 padded_size, const Operands& operands) {
  const std::span<const DeviceBlock> blocks = await_blocks(stepper, vector);
  const u32 size = blocks.empty() ? 0 : blocks.back().first + blocks.back().count;
  unpack(stepper.compute, blocks, scale, values, fault_.data<u32>(), operands);
  stepper.compute.clear(values + size, (padded_size - size) * sizeof(Fr));
}

}  // namespace sealant::cuda
