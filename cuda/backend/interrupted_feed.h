// A feed that seems to run dry when its back end has something to do between two partitions.
#pragma once

#include <functional>
#include <utility>

#include "prover/backend.h"

namespace sealant::cuda {

class InterruptedFeed final : public prover::Feed {
 public:
  /// `wanted` is asked once after each partition that is handed out.
  InterruptedFeed(Feed& feed, std::function<bool()> wanted)
      : feed_(feed), wanted_(std::move(wanted)) {}

  /// Whether it was interrupted, and the feed behind it has not asked to stop.
  [[nodiscard]] bool has_more() const { return interrupted_ && !stopped_; }

  const prover::Partition* next() override { return take(&Feed::next); }
  const prover::Partition* next_early() override { return take(&Feed::next_early); }

  bool checkpoint() override {
    const bool go_on = feed_.checkpoint();
    stopped_ = stopped_ || !go_on;
    return go_on;
  }

  void entered(prover::Phase phase, std::span<const prover::Partition* const> partitions) override {
    feed_.entered(phase, partitions);
  }
  void witness_read(const prover::Partition& partition) override { feed_.witness_read(partition); }
  void finished(const prover::Partition& partition, const prover::QuerySums& sums) override {
    feed_.finished(partition, sums);
  }
  void failed(const prover::Partition& partition, const Error& error) override {
    feed_.failed(partition, error);
  }

 private:
  const prover::Partition* take(const prover::Partition* (Feed::*ask)()) {
    if (std::exchange(handed_out_, false) && wanted_()) interrupted_ = true;
    const prover::Partition* partition = interrupted_ ? nullptr : (feed_.*ask)();
    handed_out_ = partition != nullptr;
    return partition;
  }

  Feed& feed_;
  std::function<bool()> wanted_;
  bool handed_out_ = false;
  bool interrupted_ = false;
  bool stopped_ = false;
};

}  // namespace sealant::cuda
