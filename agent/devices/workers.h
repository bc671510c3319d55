// The devices, as the loop sees them.
//
// Each worker has two lanes. The urgent one has memory of its own and proves WinningPoSt while the
// main one pauses, so nothing that the main one has done or uploaded is lost. The roster says which
// workers get work.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "agent/context.h"
#include "agent/devices/lane_thread.h"
#include "agent/devices/roster.h"
#include "agent/devices/self_test.h"
#include "agent/srs/entry.h"

namespace sealant::agent {

class Workers {
 public:
  /// Opens each back end and has it make a proof. Throws if no worker is left.
  Workers(Context& context, const std::vector<WorkerPlan>& plans);
  Workers(const Workers&) = delete;
  Workers& operator=(const Workers&) = delete;
  ~Workers() { stop(); }

  /// Call before any work is offered.
  void report_to(LaneListener& listener) { queue_.listener = &listener; }
  /// Returns when no lane runs any more.
  void stop();

  /// The lanes that can prove this SRS for this class. Throws out_of_memory with both numbers.
  [[nodiscard]] LaneSet lanes_for(const SrsFile& source, Priority priority) const;
  /// This lane and the other one of its worker.
  [[nodiscard]] static LaneSet worker_of(LaneIndex lane);
  /// Why none of these lanes can have the memory for this SRS now; nothing if one may.
  std::optional<std::string> shortage(LaneSet lanes, SrsId srs);

  void offer(const Dispatcher::Task& task, SharedQueue::Offer offer);
  /// Returns the job's partitions that no lane has.
  std::vector<LeaseId> cancel(JobId job);

  /// Brings the SRS to each of its lanes that has nothing to do.
  void make_resident(const SrsEntry& entry, Priority priority);
  [[nodiscard]] bool uploading();

  /// Has the lane upload its bases anew, unless it has since `origin`.
  void distrust(Origin origin);
  void credit(Origin origin) { roster_.proved(origin.lane / 2); }
  /// Counts a mistake against a worker, once for each upload.
  void blame(Origin origin, const std::string& cause);
  /// Has the next process leave the lane's worker out.
  void lost(LaneIndex lane, const std::string& cause) { roster_.lost(lane / 2, cause); }
  /// After a reload, gives each worker that is out of use a self-test.
  void reinstate();

  /// A worker that has made no step for `limit`, in a proof or in shared work. It counts as lost.
  /// Call regularly.
  std::optional<std::string> find_hung(Nanoseconds elapsed, Nanoseconds limit);

  [[nodiscard]] const std::string& id_of(LaneIndex lane) const {
    return roster_.workers().at(lane / 2).plan.id;
  }
  [[nodiscard]] std::vector<ipc::queue::Device> describe();

 private:
  /// A worker's urgent lane is at twice its index, and its main lane follows.
  struct Slot {
    std::optional<std::uint64_t> blamed_generation;
    std::uint64_t seen_steps = 0;
    Nanoseconds still_for = 0;
    bool test_ordered = false;  ///< Of an urgent lane, until its worker has a verdict.
  };

  void start_lane(LaneIndex lane);
  void test_at_start();
  void await_tests(Nanoseconds enough_at);
  void order_tests();
  void take_test_results();
  void admit(std::size_t worker);
  void count_mistake(std::size_t worker, const std::string& cause);
  void on_shared_work_fault(const std::string& device_id, const Error& error);
  void follow_roster(LaneSet leaving);
  std::vector<LeaseId> taken_off_queue(std::vector<LeaseId> leases);

  Context& context_;
  Roster roster_;
  const SelfTest self_test_;
  std::vector<Slot> slots_;
  SharedQueue queue_;
  std::vector<std::unique_ptr<LaneThread>> lanes_;
};

}  // namespace sealant::agent
