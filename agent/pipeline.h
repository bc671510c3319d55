// A partition's way from its segments to a checked proof.
//
//   parse -> device -> verify -> proof
//              ^         |
//              +---- diagnosis -> error
//
// A partition whose cards have no memory for it goes back to the queue, until its deadline.
//
// The agent's own witness leaves the pool as soon as a card has read it, so that more sectors can
// share a pass over the bases. If its partition then needs another try, it is written again.
//
// Parsing, verifying and diagnosing have threads of their own, so that devices only compute.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "agent/diagnosis/diagnosis.h"

namespace sealant::agent {

class Pipeline final : public Proving, private LaneListener, private WorkPath {
 public:
  Pipeline(Context& context, Workers& workers, SrsCache& cache, PinnedSegments& segments);

  void report_to(Handlers handlers) override { handlers_ = std::move(handlers); }
  void require_device(const SrsFile& source, Priority priority) const override;
  void submit(Submission submission) override;
  void close(JobId job) override;

 private:
  void entered(LeaseId lease, Stage stage, LaneIndex lane, Nanoseconds at) override;
  void witness_read(LeaseId lease) override;
  void finished(LeaseId lease, Origin origin, const prover::QuerySums& sums) override;
  void failed(LeaseId lease, Origin origin, const Error& error) override;
  void dropped(LeaseId lease) override;
  void found_no_memory(LeaseId lease) override;
  void broke(const std::vector<LeaseId>& leases, Origin origin, const Error& error) override;
  void preempted() override;

  void on_thread(const WorkPtr& work, Stage stage, ThreadPool& threads, Action step,
                 Action then) override;
  void enter(const Work& work, Stage stage) override;
  void offer(const WorkPtr& work) override;
  void end(const WorkPtr& work, const MaybeError& outcome) override;

  /// Why none of its lanes has the memory for it; nothing if one may.
  std::optional<std::string> shortage(const Work& work);
  void accept(const WorkPtr& work, Origin origin);
  bool ended_as_cancelled(const WorkPtr& work);

  Context& context_;
  Workers& workers_;
  SrsCache& cache_;
  PinnedSegments& segments_;
  Handlers handlers_;
  std::map<LeaseId, WorkPtr> work_;
  struct OpenJob {
    std::uint32_t parsed = 0;
    std::map<std::uint32_t, WorkPtr> unwritten;  ///< By partition, until it is submitted again.
  };
  std::map<JobId, OpenJob> jobs_;  ///< Those that have submitted.
  ThreadPool checkers_;
  Diagnosis diagnosis_;
};

}  // namespace sealant::agent
