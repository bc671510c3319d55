// One back end and the thread that feeds it.
//
// A lane takes its next partition straight from the queue, so the device never waits for the loop.
// Whatever it has to say is posted to the loop. It also opens and tests its back end, so a card
// that hangs in either holds up nobody else.
#pragma once

#include <chrono>
#include <condition_variable>
#include <functional>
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

constexpr LaneIndex urgent_lane(std::size_t worker) { return static_cast<LaneIndex>(2 * worker); }
constexpr LaneIndex main_lane(std::size_t worker) { return urgent_lane(worker) + 1; }

/// A lane, and which upload of the bases it was working with.
struct Origin {
  LaneIndex lane = 0;
  std::uint64_t generation = 0;
};

/// Called on the loop. After any but `entered`, `witness_read` and `preempted`, the lane no longer
/// has the partition.
class LaneListener {
 public:
  virtual ~LaneListener() = default;
  virtual void entered(LeaseId lease, Stage stage, LaneIndex lane, Nanoseconds at) = 0;
  virtual void witness_read(LeaseId lease) = 0;
  virtual void finished(LeaseId lease, Origin origin, const prover::QuerySums& sums) = 0;
  virtual void failed(LeaseId lease, Origin origin, const Error& error) = 0;
  virtual void dropped(LeaseId lease) = 0;
  /// Other programs hold the card's memory. The lane will ask for such partitions again shortly.
  virtual void found_no_memory(LeaseId lease) = 0;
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
    std::string worker_id;
    Nanoseconds idle_time = kNever;                ///< After which it gives its device memory back.
    std::shared_ptr<const prover::Srs> to_upload;  ///< When there is nothing to prove.
    bool to_forget = false;
    std::uint64_t generation = 0;
    bool in_backend = false;
    std::uint64_t steps = 0;  ///< Grows while the back end makes progress.
    Stage stage = Stage::queue;
    JobId job = 0;
    /// Why it found no memory for these SRS when it last tried.
    std::map<SrsId, std::string> shortages;

    std::unique_ptr<prover::Backend> backend;  ///< Set by a self-test, and then never changed.
    Nanoseconds test_at = kNever;              ///< The lane takes it away when it begins the test.
    bool tested = false;
    MaybeError test_failure;
  };

  explicit SharedQueue(std::uint32_t batch_segments) : dispatcher(batch_segments) {}

  std::mutex mutex;
  std::condition_variable changed;
  Dispatcher dispatcher;
  std::map<LeaseId, std::pair<JobId, Offer>> offers;
  std::vector<LaneState> lanes;
  std::vector<BusyClock> busy;  ///< By worker.
  bool stopping = false;
  LaneListener* listener = nullptr;  ///< For the loop only.
};

class LaneThread final : private prover::Feed {
 public:
  struct Device {
    std::function<std::unique_ptr<prover::Backend>()> open;
    std::function<void(prover::Backend&)> test;  ///< Throws unless it passes.
    Action tested;  ///< Called on the loop, once the lane's state has the result.
  };

  LaneThread(LaneIndex index, Device device, SharedQueue& queue, Loop& loop);
  /// Set the queue's `stopping` first.
  ~LaneThread() override { thread_.join(); }

 private:
  using Lock = std::unique_lock<std::mutex>;
  struct Held {
    LeaseId lease;
    JobId job;
    std::shared_ptr<prover::Partition> partition;
  };

  void serve();
  void test(Lock& lock);
  void prove(Lock& lock, Dispatcher::Assignment first);
  void make_resident(Lock& lock);
  void release(Lock& lock);
  MaybeError use_backend(Lock& lock, const Action& use);
  [[nodiscard]] bool is_shortage(const MaybeError& failure) const;
  void note_shortage(SrsId srs, const Error& error);
  void drop_old_shortages();
  void tell(std::function<void(LaneListener&)> news);
  const prover::Partition* hold(Dispatcher::Assignment assignment);
  LeaseId let_go(const prover::Partition& partition);
  void announce(const std::vector<LeaseId>& leases, Stage stage);
  SharedQueue::LaneState& state() { return queue_.lanes[index_]; }

  const prover::Partition* take(bool early);
  const prover::Partition* next() override { return take(false); }
  const prover::Partition* next_early() override { return take(true); }
  bool checkpoint() override;
  void entered(prover::Phase phase, std::span<const prover::Partition* const> partitions) override;
  void witness_read(const prover::Partition& partition) override;
  void finished(const prover::Partition& partition, const prover::QuerySums& sums) override;
  void failed(const prover::Partition& partition, const Error& error) override;

  LaneIndex index_;
  Device device_;
  SharedQueue& queue_;
  Loop& loop_;

  // The lane's thread alone uses these.
  std::uint64_t resident_srs_ = 0;
  prover::Backend* backend_ = nullptr;
  Nanoseconds release_at_ = kNever;
  Nanoseconds lift_bars_at_ = kNever;
  Nanoseconds log_shortage_at_ = 0;
  Origin origin_;
  const prover::Partition* first_ = nullptr;
  std::map<const prover::Partition*, Held> held_;
  std::vector<LeaseId> in_phase_;
  bool yielded_ = false;
  std::thread thread_;
};

}  // namespace sealant::agent
