// One back end and the thread that feeds it.
//
// A lane takes its next partition straight from the queue, so the device never waits for the loop.
// Whatever it has to say is posted to the loop.
#pragma once

#include <chrono>
#include <condition_variable>
#include <map>
#include <memory>
#include <mutex>
#include <thread>
#include <vector>

#include "agent/policy/dispatcher.h"
#include "agent/policy/stopwatch.h"
#include "agent/system/loop.h"
#include "prover/backend.h"

namespace sealant::agent {

/// A lane, and which upload of the bases it was working with.
struct Origin {
  LaneIndex lane = 0;
  std::uint64_t generation = 0;
};

/// Called on the loop. After any but `entered` and `preempted`, the lane no longer has the
/// partition.
class LaneListener {
 public:
  virtual ~LaneListener() = default;
  virtual void entered(LeaseId lease, Stage stage, LaneIndex lane, Nanoseconds at) = 0;
  virtual void finished(LeaseId lease, Origin origin, const prover::QuerySums& sums) = 0;
  virtual void failed(LeaseId lease, Origin origin, const Error& error) = 0;
  virtual void dropped(LeaseId lease) = 0;
  /// The back end threw. `leases` are those that it had in hand.
  virtual void broke(const std::vector<LeaseId>& leases, Origin origin, const Error& error) = 0;
  virtual void preempted() = 0;
};

/// Time during which at least one of a worker's lanes proves.
class BusyClock {
 public:
  void start(Nanoseconds now) {
    if (users_++ == 0) since_ = now;
  }
  void stop(Nanoseconds now) {
    if (--users_ == 0) total_ += now - since_;
  }
  [[nodiscard]] Nanoseconds total(Nanoseconds now) const {
    return total_ + (users_ > 0 ? now - since_ : 0);
  }

 private:
  unsigned users_ = 0;
  Nanoseconds since_ = 0;
  Nanoseconds total_ = 0;
};

/// All that the loop and the lanes share. `mutex` guards the rest, and is only held for moments.
struct SharedQueue {
  struct Offer {
    std::shared_ptr<prover::Partition> partition;
    std::shared_ptr<const prover::Srs> srs;
  };
  struct LaneState {
    std::size_t worker = 0;
    Nanoseconds idle_time = kNever;  ///< After which it gives its device memory back.
    std::shared_ptr<const prover::Srs> to_prepare;  ///< When there is nothing to prove.
    bool to_forget = false;
    std::uint64_t generation = 0;
    bool in_backend = false;
    std::uint64_t steps = 0;  ///< Grows while the back end makes progress.
    Stage stage = Stage::queue;
    JobId job = 0;
  };

  explicit SharedQueue(std::uint32_t batch_segments) : dispatcher(batch_segments) {}

  std::mutex mutex;
  std::condition_variable changed;
  Dispatcher dispatcher;
  std::map<LeaseId, std::pair<JobId, Offer>> offers;
  std::vector<LaneState> lanes;
  std::vector<BusyClock> busy;  ///< By worker.
  bool stopping = false;
};

class LaneThread final : private prover::Feed {
 public:
  LaneThread(LaneIndex index, prover::Backend& backend, SharedQueue& queue, Loop& loop,
             LaneListener& listener);
  /// Set the queue's `stopping` first.
  ~LaneThread() override { thread_.join(); }

 private:
  using Lock = std::unique_lock<std::mutex>;
  using Clock = std::chrono::steady_clock;
  struct Held {
    LeaseId lease;
    JobId job;
    std::shared_ptr<prover::Partition> partition;
  };

  void serve();
  void prove(Lock& lock, Dispatcher::Assignment first);
  void prepare(Lock& lock);
  void release(Lock& lock);
  MaybeError use_backend(Lock& lock, const Action& use);
  const prover::Partition* hold(Dispatcher::Assignment assignment);
  LeaseId let_go(const prover::Partition& partition);
  void announce(const std::vector<LeaseId>& leases, Stage stage);
  SharedQueue::LaneState& state() { return queue_.lanes[index_]; }

  const prover::Partition* next() override;
  bool checkpoint() override;
  void entered(prover::Phase phase, std::span<const prover::Partition* const> partitions) override;
  void finished(const prover::Partition& partition, const prover::QuerySums& sums) override;
  void failed(const prover::Partition& partition, const Error& error) override;

  LaneIndex index_;
  prover::Backend& backend_;
  SharedQueue& queue_;
  Loop& loop_;
  LaneListener& listener_;

  // The lane's thread alone uses these.
  std::uint64_t resident_srs_ = 0;
  std::optional<Clock::time_point> release_at_;
  Origin origin_;
  const prover::Partition* first_ = nullptr;
  std::map<const prover::Partition*, Held> held_;
  std::vector<LeaseId> in_phase_;
  bool yielded_ = false;
  std::thread thread_;
};

}  // namespace sealant::agent
