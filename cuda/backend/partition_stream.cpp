#include "cuda/backend/partition_stream.h"

#include <utility>

namespace sealant::cuda {
namespace {

/// How long a back end that was asked to stop goes on reading, to save the partitions that it has
/// all but proved. A pass from the page cache fits.
constexpr auto kPatienceAfterStop = std::chrono::seconds(2);

}  // namespace

PartitionStream::PartitionStream(CardState& card, std::span<std::byte> staging, prover::Feed& feed,
                                 std::function<void()> between_steps)
    : card_(card), staging_(staging), feed_(feed), between_steps_(std::move(between_steps)) {
  card.stepper.on_step = [this] { on_step(false); };
  card.stepper.on_wait = [this](bool for_disk) { on_step(for_disk); };
}

PartitionStream::~PartitionStream() {
  card_.stepper.on_step = nullptr;
  card_.stepper.on_wait = nullptr;
}

const prover::Partition* PartitionStream::peek(bool early) {
  if (stopped_at_) return nullptr;
  if (ahead_ == nullptr) ahead_ = early ? feed_.next_early() : feed_.next();
  return ahead_;
}

void PartitionStream::fetch(const prover::Partition* partition) {
  if (partition == nullptr || std::exchange(fetched_, partition) == partition) return;
  card_.upload.fetch(card_.stepper, partition->witness, staging_);
}

void PartitionStream::open(const prover::Partition& partition) {
  card_.upload.open(card_.stepper, partition.witness, fetched_ == &partition);
}

void PartitionStream::enter(prover::Phase phase, std::vector<const prover::Partition*> partitions) {
  if (phase == phase_ && partitions == in_phase_) return;
  phase_ = phase;
  in_phase_ = std::move(partitions);
  announced_.reset();
}

void PartitionStream::forget(const prover::Partition& partition) {
  std::erase(in_phase_, &partition);
  if (fetched_ == &partition) fetched_ = nullptr;
}

void PartitionStream::finished(const prover::Partition& partition, const prover::QuerySums& sums) {
  forget(partition);
  feed_.finished(partition, sums);
}

void PartitionStream::failed(const prover::Partition& partition, const Error& error) {
  forget(partition);
  feed_.failed(partition, error);
}

void PartitionStream::on_step(bool waits_for_disk) {
  const prover::Phase phase = waits_for_disk ? prover::Phase::disk : phase_;
  if (std::exchange(announced_, phase) != phase) feed_.entered(phase, in_phase_);
  if (!feed_.checkpoint() && !stopped_at_) stopped_at_ = Clock::now();
  if (stopped_at_ &&
      (stoppable_ || (waits_for_disk && Clock::now() > *stopped_at_ + kPatienceAfterStop))) {
    throw Stopped{};  // NOLINT(bugprone-std-exception-baseclass)
  }
  between_steps_();
}

}  // namespace sealant::cuda
