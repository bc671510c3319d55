// A back end's side of its feed. It takes partitions ahead, uploads the next one's witness, tells
// the feed of each phase as the card begins it, and stops the work when the feed asks.
#pragma once

#include <chrono>
#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "cuda/backend/card_state.h"
#include "prover/backend.h"

namespace sealant::cuda {

class PartitionStream {
 public:
  /// Thrown by a step of the stepper once the feed has asked to stop.
  struct Stopped {};

  /// It calls `between_steps` wherever the back end could stop.
  PartitionStream(CardState& card, std::span<std::byte> staging, prover::Feed& feed,
                  std::function<void()> between_steps);
  PartitionStream(const PartitionStream&) = delete;
  PartitionStream& operator=(const PartitionStream&) = delete;
  ~PartitionStream();

  /// The same partition until pop(). Null when the feed has no more, or has asked to stop.
  const prover::Partition* peek(bool early = false);
  void pop() { ahead_ = nullptr; }

  /// Starts to upload a witness, unless that has begun. The one before it is no longer read.
  void fetch(const prover::Partition* partition);
  void open(const prover::Partition& partition);

  void enter(prover::Phase phase, std::vector<const prover::Partition*> partitions);
  /// While false, steps can wait but throw only if the disk holds them up.
  void set_stoppable(bool stoppable) { stoppable_ = stoppable; }

  void witness_read(const prover::Partition& partition) { feed_.witness_read(partition); }
  void finished(const prover::Partition& partition, const prover::QuerySums& sums);
  void failed(const prover::Partition& partition, const Error& error);

 private:
  using Clock = std::chrono::steady_clock;

  void on_step(bool waits_for_disk);
  void forget(const prover::Partition& partition);

  CardState& card_;
  std::span<std::byte> staging_;
  prover::Feed& feed_;
  std::function<void()> between_steps_;
  const prover::Partition* ahead_ = nullptr;
  const prover::Partition* fetched_ = nullptr;
  std::optional<Clock::time_point> stopped_at_;
  bool stoppable_ = true;
  prover::Phase phase_ = prover::Phase::bases;
  std::vector<const prover::Partition*> in_phase_;
  std::optional<prover::Phase> announced_;
};

}  // namespace sealant::cuda
