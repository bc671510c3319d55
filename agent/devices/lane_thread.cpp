#include "agent/devices/lane_thread.h"

#include <algorithm>

#include "agent/format.h"
#include "agent/system/thread_pool.h"

namespace sealant::agent {
namespace {

Stage stage_of(prover::Phase phase) {
  static_assert(static_cast<int>(Stage::bit_sums) - static_cast<int>(Stage::bases) ==
                static_cast<int>(prover::Phase::bit_sums));
  return static_cast<Stage>(static_cast<int>(Stage::bases) + static_cast<int>(phase));
}

}  // namespace

LaneThread::LaneThread(LaneIndex index, prover::Backend& backend, SharedQueue& queue, Loop& loop,
                       LaneListener& listener)
    : index_(index),
      backend_(backend),
      queue_(queue),
      loop_(loop),
      listener_(listener),
      thread_(start_thread(text("lane {}", index), [this] { serve(); })) {}

void LaneThread::serve() {
  Lock lock(queue_.mutex);
  while (!queue_.stopping) {
    if (const auto first = queue_.dispatcher.begin(index_)) {
      prove(lock, *first);
    } else if (state().to_prepare) {
      prepare(lock);
    } else if (!release_at_) {
      queue_.changed.wait(lock);
    } else if (Clock::now() < *release_at_) {
      queue_.changed.wait_until(lock, *release_at_);
    } else {
      release(lock);
    }
  }
}

MaybeError LaneThread::use_backend(Lock& lock, const Action& use) {
  const bool forget = std::exchange(state().to_forget, false);
  origin_ = {index_, state().generation};
  state().in_backend = true;
  ++state().steps;
  lock.unlock();
  MaybeError outcome = attempt([&] {
    if (forget) {
      resident_srs_ = 0;
      backend_.forget();
    }
    use();
  });
  lock.lock();
  state().in_backend = false;
  state().stage = Stage::queue;
  state().job = 0;
  if (state().idle_time != kNever && backend_.memory().allocated_bytes != 0) {
    release_at_ = Clock::now() + std::chrono::nanoseconds(state().idle_time);
  }
  return outcome;
}

void LaneThread::release(Lock& lock) {
  state().to_forget = true;
  const MaybeError failure = use_backend(lock, [] {});
  release_at_.reset();
  loop_.post([&listener = listener_, failure, origin = origin_] {
    if (failure) listener.broke({}, origin, *failure);
  });
}

void LaneThread::prove(Lock& lock, Dispatcher::Assignment first) {
  const std::shared_ptr<const prover::Srs> srs = queue_.offers.at(first.lease).second.srs;
  state().to_prepare.reset();
  first_ = hold(first);
  yielded_ = false;
  BusyClock& busy = queue_.busy[state().worker];
  busy.start(monotonic_ns());
  const MaybeError failure = use_backend(lock, [&] { backend_.prove(*srs, *this); });
  busy.stop(monotonic_ns());
  resident_srs_ = failure || yielded_ ? 0 : srs->id;

  held_.clear();
  in_phase_.clear();
  const std::vector<LeaseId> unreported = queue_.dispatcher.end(index_);
  queue_.changed.notify_all();
  loop_.post([&listener = listener_, unreported, failure, origin = origin_] {
    if (failure) {
      listener.broke(unreported, origin, *failure);
    } else {
      for (const LeaseId lease : unreported) listener.dropped(lease);
    }
  });
}

void LaneThread::prepare(Lock& lock) {
  const std::shared_ptr<const prover::Srs> srs = state().to_prepare;
  state().stage = Stage::bases;
  const MaybeError failure = use_backend(lock, [&] {
    if (resident_srs_ != srs->id) backend_.prepare(*srs);
  });
  resident_srs_ = failure ? 0 : srs->id;
  if (state().to_prepare == srs) state().to_prepare.reset();
  // Also wakes the loop, where a preload may be waiting for this.
  loop_.post([&listener = listener_, failure, origin = origin_] {
    if (failure) listener.broke({}, origin, *failure);
  });
}

const prover::Partition* LaneThread::hold(Dispatcher::Assignment assignment) {
  auto [job, offer] = std::move(queue_.offers.extract(assignment.lease).mapped());
  prover::Partition* partition = offer.partition.get();
  partition->ends_batch = assignment.ends_batch;
  held_[partition] = {assignment.lease, job, std::move(offer.partition)};
  return partition;
}

const prover::Partition* LaneThread::next() {
  if (first_ != nullptr) return std::exchange(first_, nullptr);
  const Lock lock(queue_.mutex);
  if (queue_.stopping || state().to_forget) return nullptr;
  const auto assignment = queue_.dispatcher.next(index_);
  return assignment ? hold(*assignment) : nullptr;
}

bool LaneThread::checkpoint() {
  using enum Dispatcher::Advice;
  Lock lock(queue_.mutex);
  ++state().steps;
  const auto advice = [this] { return queue_.stopping ? yield : queue_.dispatcher.advise(index_); };
  if (advice() == pause) {
    loop_.post([&listener = listener_] { listener.preempted(); });
    announce(in_phase_, Stage::paused);
    state().in_backend = false;
    queue_.changed.wait(lock, [&] { return advice() != pause; });
    state().in_backend = true;
    announce(in_phase_, state().stage);
  }
  if (advice() != yield) return true;
  if (!std::exchange(yielded_, true) && queue_.dispatcher.outranked(index_)) {
    loop_.post([&listener = listener_] { listener.preempted(); });
  }
  return false;
}

void LaneThread::announce(const std::vector<LeaseId>& leases, Stage stage) {
  loop_.post([&listener = listener_, leases, stage, lane = index_, at = monotonic_ns()] {
    for (const LeaseId lease : leases) listener.entered(lease, stage, lane, at);
  });
}

void LaneThread::entered(prover::Phase phase,
                         std::span<const prover::Partition* const> partitions) {
  std::vector<LeaseId> leases;
  JobId job = 0;
  const auto add = [&](const Held& held) {
    leases.push_back(held.lease);
    job = held.job;
  };
  for (const prover::Partition* partition : partitions) add(held_.at(partition));
  if (partitions.empty()) {  // The bases come before any partition, and all wait for them.
    for (const auto& [partition, held] : held_) add(held);
  }
  announce(leases, stage_of(phase));
  std::erase_if(in_phase_, [&](LeaseId lease) { return std::ranges::count(leases, lease) != 0; });
  if (!in_phase_.empty()) announce(in_phase_, Stage::queue);
  in_phase_ = std::move(leases);

  const Lock lock(queue_.mutex);
  ++state().steps;
  state().stage = stage_of(phase);
  state().job = job;
}

LeaseId LaneThread::let_go(const prover::Partition& partition) {
  const LeaseId lease = held_.at(&partition).lease;
  held_.erase(&partition);
  std::erase(in_phase_, lease);
  const Lock lock(queue_.mutex);
  ++state().steps;
  queue_.dispatcher.reported(index_, lease);
  return lease;
}

void LaneThread::finished(const prover::Partition& partition, const prover::QuerySums& sums) {
  loop_.post([&listener = listener_, lease = let_go(partition), origin = origin_, sums] {
    listener.finished(lease, origin, sums);
  });
}

void LaneThread::failed(const prover::Partition& partition, const Error& error) {
  loop_.post([&listener = listener_, lease = let_go(partition), origin = origin_, error] {
    listener.failed(lease, origin, error);
  });
}

}  // namespace sealant::agent
