#include "prover/srs_builder.h"

#include <algorithm>
#include <utility>

#include "prover/host_memory.h"
#include "prover/parallel.h"

namespace sealant::prover {

struct SrsBuilder::Storage {
  struct Piece {
    std::atomic<std::size_t> filled_bytes = 0;
    Pin pin;
  };
  struct Section {
    HostMemory memory;
    std::vector<Piece> pieces;  ///< After the memory, so that the pins are dropped before it.
  };

  PerQuery<Section> sections;
};

SrsBuilder::SrsBuilder(const SrsSizes& sizes, const PerQuery<std::uint32_t>& points,
                       Platform& platform)
    : sizes_(sizes), platform_(platform), storage_(std::make_shared<Storage>()) {
  for (const Query query : kQueries) {
    const std::size_t bytes = std::size_t{points[query]} * point_bytes(query);
    storage_->sections[query] = {HostMemory(bytes),
                                 std::vector<Storage::Piece>(divide_up(bytes, Srs::kPieceBytes))};
  }
}

std::span<std::byte> SrsBuilder::bytes(Query query) const {
  return storage_->sections[query].memory.bytes();
}

std::optional<std::size_t> SrsBuilder::filled(Query query, std::size_t offset, std::size_t bytes,
                                              Form form) {
  const std::span<std::byte> all = this->bytes(query);
  const Group group = group_of(query);
  for (const std::size_t end = offset + bytes; offset < end;) {
    Storage::Piece& piece = storage_->sections[query].pieces[offset / Srs::kPieceBytes];
    const std::size_t start = offset - (offset % Srs::kPieceBytes);
    const auto memory = all.subspan(start, std::min(Srs::kPieceBytes, all.size() - start));
    const std::size_t added = std::min(end, start + memory.size()) - offset;
    offset += added;
    if (piece.filled_bytes.fetch_add(added) + added != memory.size()) continue;
    piece.pin = platform_.pin(memory);
    if (form == Form::decoded) continue;
    if (const auto bad = platform_.decode_points(group, memory)) {
      return (start / point_bytes(group)) + *bad;
    }
  }
  return std::nullopt;
}

std::shared_ptr<Srs> SrsBuilder::finish(VerifyingKey vk) const {
  static std::atomic<std::uint64_t> last_id = 0;
  const auto& storage = storage_->sections;
  return std::make_shared<Srs>(Srs{.id = ++last_id,
                                   .sizes = sizes_,
                                   .vk = std::move(vk),
                                   .h = storage[Query::h].memory.as<G1Affine>(),
                                   .l = storage[Query::l].memory.as<G1Affine>(),
                                   .a = storage[Query::a].memory.as<G1Affine>(),
                                   .b_g1 = storage[Query::b_g1].memory.as<G1Affine>(),
                                   .b_g2 = storage[Query::b_g2].memory.as<G2Affine>(),
                                   .storage = storage_});
}

}  // namespace sealant::prover
