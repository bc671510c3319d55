// The devices, as the loop sees them.
//
// Each worker has two lanes. The urgent one has memory of its own and proves WinningPoSt while the
// main one pauses, so nothing that the main one has done or uploaded is lost.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "agent/context.h"
#include "agent/devices/lane_thread.h"
#include "agent/policy/health.h"
#include "agent/srs/entry.h"

namespace sealant::agent {

class Workers {
 public:
  /// Opens each back end and has it make a proof. Throws if no worker is left.
  Workers(Context& context, const std::vector<WorkerPlan>& plans);
  Workers(const Workers&) = delete;
  Workers& operator=(const Workers&) = delete;
  ~Workers() { stop(); }

  void start(LaneListener& listener);
  /// Returns when no lane runs any more.
  void stop();

  /// The lanes that can prove this SRS for this class, leaving out the worker of `avoided` if any
  /// other can. Throws no_device, or out_of_memory with both numbers.
  [[nodiscard]] LaneSet lanes_for(const SrsFile& source, Priority priority,
                                  std::optional<LaneIndex> avoided = {}) const;

  void offer(const Dispatcher::Task& task, SharedQueue::Offer offer);
  /// Returns the job's partitions that no lane has.
  std::vector<LeaseId> cancel(JobId job);

  /// Brings the SRS to each of its lanes that has nothing to do.
  void prepare(const SrsEntry& entry, Priority priority);
  [[nodiscard]] bool preparing();

  /// Has the lane upload its bases anew, unless it has since `origin`.
  void distrust(Origin origin);
  void credit(Origin origin);
  /// Counts a mistake against a worker, once for each upload. If that takes it out of use, returns
  /// the waiting partitions, to be offered again.
  std::vector<LeaseId> blame(Origin origin, const std::string& cause);
  /// Gives workers that made mistakes another chance.
  void reinstate();

  /// A worker whose back end has made no step for `limit`. Call regularly.
  std::optional<std::string> find_hung(Nanoseconds elapsed, Nanoseconds limit);

  [[nodiscard]] const std::string& id_of(LaneIndex lane) const {
    return workers_.at(lane / 2).plan.id;
  }
  [[nodiscard]] std::vector<ipc::queue::Device> describe();

 private:
  struct Worker {
    WorkerPlan plan;
    Health health;
    bool opened = false;
    bool in_use = false;
    std::uint64_t partitions = 0;
  };
  /// A worker's urgent lane is at twice its index, and its main lane follows.
  struct Slot {
    std::unique_ptr<prover::Backend> backend;
    std::optional<std::uint64_t> blamed_generation;
    std::uint64_t seen_steps = 0;
    Nanoseconds still_for = 0;
  };

  void open(std::size_t worker);
  std::vector<LeaseId> taken_off_queue(std::vector<LeaseId> leases);

  Context& context_;
  std::vector<Worker> workers_;
  std::vector<Slot> slots_;
  SharedQueue queue_;
  std::vector<std::unique_ptr<LaneThread>> lanes_;
};

}  // namespace sealant::agent
