#include "agent/devices/lane_thread.h"

#include <algorithm>

#include "agent/format.h"
#include "agent/system/thread_pool.h"
#include "io/service/log.h"

namespace sealant::agent {
namespace {

/// How often a lane looks whether other programs have given its card's memory back.
constexpr Nanoseconds kShortageInterval = 500 * kMillisecond;
constexpr Nanoseconds kShortageLogInterval = 60 * kSecond;

Stage stage_of(prover::Phase phase) {
  static_assert(static_cast<int>(Stage::bit_sums) - static_cast<int>(Stage::bases) ==
                static_cast<int>(prover::Phase::bit_sums));
  return static_cast<Stage>(static_cast<int>(Stage::bases) + static_cast<int>(phase));
}

}  // namespace

LaneThread::LaneThread(LaneIndex index, Device device, SharedQueue& queue, Loop& loop)
    : index_(index),
      device_(std::move(device)),
      queue_(queue),
      loop_(loop),
      thread_(start_thread(text("lane {}", index), [this] { serve(); })) {}

void LaneThread::serve() {
  Lock lock(queue_.mutex);
  while (!queue_.stopping) {
    const Nanoseconds now = monotonic_ns();
    if (now >= lift_bars_at_) {
      queue_.dispatcher.lift_bars(index_);
      lift_bars_at_ = kNever;
    }
    if (const auto first = queue_.dispatcher.begin(index_)) {
      prove(lock, *first);
      continue;
    }
    drop_old_shortages();
    const Nanoseconds wake = std::min({state().test_at, release_at_, lift_bars_at_});
    if (state().to_upload) {
      make_resident(lock);
    } else if (now >= state().test_at) {
      test(lock);
    } else if (now >= release_at_) {
      release(lock);
    } else if (wake == kNever) {
      queue_.changed.wait(lock);
    } else {
      queue_.changed.wait_for(lock, std::chrono::nanoseconds(wake - now));
    }
  }
}

void LaneThread::tell(std::function<void(LaneListener&)> news) {
  loop_.post([&queue = queue_, news = std::move(news)] { news(*queue.listener); });
}

/// It does not count as being in the back end: no work waits for it, however long it takes.
void LaneThread::test(Lock& lock) {
  state().test_at = kNever;
  lock.unlock();
  std::unique_ptr<prover::Backend> opened;
  MaybeError failure = attempt([&] {
    if (backend_ == nullptr) {
      opened = device_.open();
      backend_ = opened.get();
    }
    device_.test(*backend_);
  });
  resident_srs_ = 0;
  release_at_ = kNever;
  lock.lock();
  if (opened) state().backend = std::move(opened);
  state().test_failure = std::move(failure);
  state().tested = true;
  queue_.changed.notify_all();
  loop_.post(device_.tested);
}

/// The CPU has no budget, and no memory that another program is about to give back.
bool LaneThread::is_shortage(const MaybeError& failure) const {
  return failure && failure->code() == Code::out_of_memory && backend_->memory().budget_bytes != 0;
}

void LaneThread::note_shortage(SrsId srs, const Error& error) {
  const Nanoseconds now = monotonic_ns();
  state().shortages[srs] = error.what();
  queue_.dispatcher.bar(index_, srs);
  lift_bars_at_ = std::min(lift_bars_at_, now + kShortageInterval);
  if (now < log_shortage_at_) return;
  log_shortage_at_ = now + kShortageLogInterval;
  log::warn("{} waits for its memory: {}", state().worker_id, error.what());
}

/// Those that it has not met again since its bars were lifted.
void LaneThread::drop_old_shortages() {
  std::erase_if(state().shortages,
                [this](const auto& each) { return !queue_.dispatcher.barred(index_, each.first); });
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
      backend_->forget();
    }
    use();
  });
  lock.lock();
  state().in_backend = false;
  state().stage = Stage::queue;
  state().job = 0;
  if (state().idle_time != kNever && backend_->memory().allocated_bytes != 0) {
    release_at_ = monotonic_ns() + state().idle_time;
  }
  return outcome;
}

void LaneThread::release(Lock& lock) {
  state().to_forget = true;
  const MaybeError failure = use_backend(lock, [] {});
  release_at_ = kNever;
  tell([failure, origin = origin_](LaneListener& listener) {
    if (failure) listener.broke({}, origin, *failure);
  });
}

void LaneThread::prove(Lock& lock, Dispatcher::Assignment first) {
  const std::shared_ptr<const prover::Srs> srs = queue_.offers.at(first.lease).second.srs;
  state().to_upload.reset();
  first_ = hold(first);
  yielded_ = false;
  BusyClock& busy = queue_.busy[state().worker];
  busy.start(monotonic_ns());
  const MaybeError failure = use_backend(lock, [&] { backend_->prove(*srs, *this); });
  busy.stop(monotonic_ns());
  resident_srs_ = failure || yielded_ ? 0 : srs->id;

  held_.clear();
  in_phase_.clear();
  const std::vector<LeaseId> unreported = queue_.dispatcher.end(index_);
  const bool short_of_memory = is_shortage(failure);
  if (short_of_memory) note_shortage(srs->id, *failure);
  queue_.changed.notify_all();
  tell([unreported, failure, short_of_memory, origin = origin_](LaneListener& listener) {
    if (short_of_memory) {
      for (const LeaseId lease : unreported) listener.found_no_memory(lease);
    } else if (failure) {
      listener.broke(unreported, origin, *failure);
    } else {
      for (const LeaseId lease : unreported) listener.dropped(lease);
    }
  });
}

void LaneThread::make_resident(Lock& lock) {
  const std::shared_ptr<const prover::Srs> srs = state().to_upload;
  state().stage = Stage::bases;
  MaybeError failure = use_backend(lock, [&] {
    if (resident_srs_ != srs->id) backend_->make_resident(*srs);
  });
  resident_srs_ = failure ? 0 : srs->id;
  if (is_shortage(failure)) failure.reset();  // Its first proof will ask again.
  if (state().to_upload == srs) state().to_upload.reset();
  // Also wakes the loop, where a preload may be waiting for this.
  tell([failure, origin = origin_](LaneListener& listener) {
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

const prover::Partition* LaneThread::take(bool early) {
  if (first_ != nullptr) return std::exchange(first_, nullptr);
  const Lock lock(queue_.mutex);
  // Bars are lifted between runs, so that no partition is dropped for work that may not fit.
  if (queue_.stopping || state().to_forget || monotonic_ns() >= lift_bars_at_) return nullptr;
  const auto assignment = queue_.dispatcher.next(index_, early);
  return assignment ? hold(*assignment) : nullptr;
}

bool LaneThread::checkpoint() {
  using enum Dispatcher::Advice;
  Lock lock(queue_.mutex);
  ++state().steps;
  const auto advice = [this] { return queue_.stopping ? yield : queue_.dispatcher.advise(index_); };
  if (advice() == pause) {
    tell([](LaneListener& listener) { listener.preempted(); });
    announce(in_phase_, Stage::paused);
    state().in_backend = false;
    queue_.changed.wait(lock, [&] { return advice() != pause; });
    state().in_backend = true;
    announce(in_phase_, state().stage);
  }
  if (advice() != yield) return true;
  if (!std::exchange(yielded_, true) && queue_.dispatcher.outranked(index_)) {
    tell([](LaneListener& listener) { listener.preempted(); });
  }
  return false;
}

void LaneThread::announce(const std::vector<LeaseId>& leases, Stage stage) {
  tell([leases, stage, lane = index_, at = monotonic_ns()](LaneListener& listener) {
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
  drop_old_shortages();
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

void LaneThread::witness_read(const prover::Partition& partition) {
  tell([lease = held_.at(&partition).lease](LaneListener& listener) {
    listener.witness_read(lease);
  });
}

void LaneThread::finished(const prover::Partition& partition, const prover::QuerySums& sums) {
  tell([lease = let_go(partition), origin = origin_, sums](LaneListener& listener) {
    listener.finished(lease, origin, sums);
  });
}

void LaneThread::failed(const prover::Partition& partition, const Error& error) {
  tell([lease = let_go(partition), origin = origin_, error](LaneListener& listener) {
    listener.failed(lease, origin, error);
  });
}

}  // namespace sealant::agent
