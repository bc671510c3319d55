#include "cuda/backend/partition_stream.h"

#include <utility>

namespace sealant::cuda {

PartitionStream::PartitionStream(CardState& card, std::span<std::byte> staging, prover::Feed& feed)
    : card_(card), staging_(staging), feed_(feed) {
  card.lane.on_step = [this] { on_step(); };
}

const prover::Partition* PartitionStream::next() {
  if (stopping_) return nullptr;
  prefetch();
  return std::exchange(ahead_, nullptr);
}

void PartitionStream::prefetch() {
  if (ahead_ != nullptr) return;
  ahead_ = feed_.next();
  if (ahead_ != nullptr) card_.upload.fetch(card_.lane, ahead_->witness, staging_);
}

void PartitionStream::enter(prover::Phase phase, std::vector<const prover::Partition*> partitions) {
  next_phase_ = phase;
  next_phase_partitions_ = std::move(partitions);
}

void PartitionStream::on_step() {
  if (next_phase_) feed_.entered(*std::exchange(next_phase_, {}), next_phase_partitions_);
  if (!feed_.checkpoint()) stopping_ = true;
  if (stopping_ && stoppable_) throw Stopped{};  // NOLINT(bugprone-std-exception-baseclass)
}

}  // namespace sealant::cuda
