// Where a back end finds each section of its SRS. What the plan keeps on the card arrives there
// while the first partitions are proved. The rest streams.
#pragma once

#include <optional>
#include <span>

#include "cuda/backend/card_state.h"
#include "cuda/bases/uploader.h"

namespace sealant::cuda {

class Sections {
 public:
  Sections(CardState& card, const Layout& layout, prover::BaseStore& store);

  [[nodiscard]] const UploadRoute& route() const { return route_; }

  /// Starts to bring in what is to stay on the card, in this order.
  void fetch(std::span<const Query> queries);
  /// Has the store read ahead for sums over the rest, in this order.
  void expect(std::span<const Query> queries);

  /// Whether it is on the card now.
  bool has(Query query);
  /// For a section that is fetched: waits a moment, as Stepper::poll does.
  bool poll(Query query);
  /// For a sum over all of a section. Waits for the part that is to stay on the card.
  Bases whole(Query query);
  /// Abandons the sum that streams, so that its scratch memory is free.
  void cancel_streaming() { streamer_.cancel(); }

  /// Throws if finished work met a point that did not decode.
  void require_sound();

 private:
  [[nodiscard]] prover::BaseRange part_on_card(Query query) const;

  CardState& card_;
  const Layout& layout_;
  UploadRoute route_;
  Uploader fetcher_{route_};
  Uploader streamer_{route_};
  PerQuery<std::optional<Upload>> fetched_;
  std::vector<Query> order_;
};

}  // namespace sealant::cuda
