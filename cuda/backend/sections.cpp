#include "cuda/backend/sections.h"

#include <algorithm>

#include "io/base/error.h"

namespace sealant::cuda {

Sections::Sections(CardState& card, const Layout& layout, prover::BaseStore& store)
    : card_(card),
      layout_(layout),
      route_{card.card, card.stepper, store, card.tuning.fp64, card.bad_pieces.data<u32>()} {}

prover::BaseRange Sections::part_on_card(Query query) const {
  const u32 points = route_.store.grid().section(query).count;
  return {query, 0, std::min(points, card_.plan.points_on_card(query))};
}

void Sections::fetch(std::span<const Query> queries) {
  const auto is_new = [this](Query query) {
    return card_.plan.points_on_card(query) != 0 && !card_.arrived[query] && !fetched_[query];
  };
  if (std::ranges::none_of(queries, is_new)) return;
  std::erase_if(order_, [this](Query query) { return has(query); });
  std::ranges::copy_if(queries, std::back_inserter(order_), is_new);
  std::vector<prover::BaseRange> ranges;
  ranges.reserve(order_.size());
  for (const Query query : order_) ranges.push_back(part_on_card(query));
  fetcher_.expect(ranges);
  for (const prover::BaseRange& range : ranges) {
    if (!is_new(range.query)) continue;
    fetched_[range.query] = fetcher_.start(range, layout_.sections[range.query]);
  }
}

void Sections::expect(std::span<const Query> queries) {
  std::vector<prover::BaseRange> ranges;
  for (const Query query : queries) {
    const u32 held = part_on_card(query).count;
    const u32 points = route_.store.grid().section(query).count;
    if (held < points) ranges.push_back({query, held, points - held});
  }
  streamer_.expect(ranges);
}

bool Sections::has(Query query) {
  if (std::optional<Upload>& upload = fetched_[query]; upload && upload->arrived()) {
    fetcher_.complete(*upload);
    upload.reset();
    card_.arrived[query] = true;
  }
  return card_.arrived[query];
}

bool Sections::poll(Query query) {
  const std::optional<Upload> upload = fetched_[query];  // The stepper's hooks may complete it.
  return !upload || fetcher_.poll(*upload);
}

Bases Sections::whole(Query query) {
  Bases bases{.group = group_of(query), .range = route_.store.grid().section(query)};
  fetch({&query, 1});
  while (fetched_[query] && !has(query)) poll(query);
  if (card_.plan.resident[query]) {
    bases.device = layout_.sections[query];
  } else {
    bases.uploader = &streamer_;
    bases.head = layout_.sections[query];
    bases.head_count = part_on_card(query).count;
  }
  return bases;
}

void Sections::require_sound() {
  const prover::PieceGrid& grid = route_.store.grid();
  const std::span bad(route_.bad_pieces, grid.pieces());
  const auto found = std::ranges::find_if(bad, std::identity());
  if (found == bad.end()) return;
  card_.forget_srs();
  const prover::BaseRange& range = grid.range(static_cast<u32>(found - bad.begin()));
  throw route_.store.find_damage(range).value_or(
      Error(Code::device_failed,
            "the GPU found sound points damaged. Check its cooling, clocks, memory and slot."));
}

}  // namespace sealant::cuda
