// A feed's partitions on their way to the card. It uploads the next one ahead, tells the feed of
// each phase as the card begins it, and stops the work when the feed asks.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "cuda/backend/card_state.h"
#include "prover/backend.h"

namespace sealant::cuda {

class PartitionStream {
 public:
  /// Thrown by a step of the lane once the feed has asked to stop.
  struct Stopped {};

  PartitionStream(CardState& card, std::span<std::byte> staging, prover::Feed& feed);
  PartitionStream(const PartitionStream&) = delete;
  PartitionStream& operator=(const PartitionStream&) = delete;
  ~PartitionStream() { card_.lane.on_step = nullptr; }

  /// Null when the feed has no more, or has asked to stop.
  const prover::Partition* next();
  /// Starts to upload the next partition, if there is one and that has not begun. The present one's
  /// witness is no longer read.
  void prefetch();

  void enter(prover::Phase phase, std::vector<const prover::Partition*> partitions);
  /// While false, steps can wait but do not throw.
  void set_stoppable(bool stoppable) { stoppable_ = stoppable; }

  prover::Feed& feed() { return feed_; }

 private:
  void on_step();

  CardState& card_;
  std::span<std::byte> staging_;
  prover::Feed& feed_;
  const prover::Partition* ahead_ = nullptr;
  bool stopping_ = false;
  bool stoppable_ = true;
  std::optional<prover::Phase> next_phase_;  ///< Announced at the next step.
  std::vector<const prover::Partition*> next_phase_partitions_;
};

}  // namespace sealant::cuda
