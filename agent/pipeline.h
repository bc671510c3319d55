// A partition's way from its segments to a checked proof.
//
//   parse -> device -> verify -> proof
//              ^         |
//              +- once - diagnose -> error
//
// A partition that fails twice with prepared bases starts over with the original ones.
//
// Parsing, verifying and diagnosing have threads of their own, so that devices only compute.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "agent/devices/workers.h"
#include "agent/jobs/seams.h"
#include "agent/policy/failed_try.h"
#include "agent/pool/segments.h"
#include "agent/srs/cache.h"
#include "prover/groth16.h"

namespace sealant::agent {

class Pipeline final : public Proving, private LaneListener {
 public:
  Pipeline(Context& context, Workers& workers, SrsCache& cache, PinnedSegments& segments);

  void report_to(Handlers handlers) override { handlers_ = std::move(handlers); }
  void require_device(const SrsFile& source, Priority priority) const override;
  void submit(Submission submission) override;
  void close(JobId job) override;

 private:
  struct Failure {
    TryFailure kind;
    Origin origin;
    prover::QuerySums sums{};  ///< Of a wrong proof.
    MaybeError error;          ///< Of the other kinds.
  };
  /// A thread has it, or a lane, or the loop: never two at once.
  struct Work : Submission {
    std::vector<std::shared_ptr<PinnedSegment>> memory;
    std::shared_ptr<const prover::Srs> srs;
    std::shared_ptr<prover::Partition> partition;
    bool last_of_job = false;
    FailedTries tries;
    std::vector<Failure> failures;
    bool failed_when_prepared = false;
    std::string damage;  ///< What a scan of the SRS found.
    prover::Proof proof{};
  };
  using WorkPtr = std::shared_ptr<Work>;

  void entered(LeaseId lease, Stage stage, LaneIndex lane, Nanoseconds at) override;
  void finished(LeaseId lease, Origin origin, const prover::QuerySums& sums) override;
  void failed(LeaseId lease, Origin origin, const Error& error) override;
  void dropped(LeaseId lease) override;
  void broke(const std::vector<LeaseId>& leases, Origin origin, const Error& error) override;
  void preempted() override;

  /// Runs `step` on a thread, then `then` on the loop. An error or a closed job ends the work
  /// instead.
  void on_thread(const WorkPtr& work, Stage stage, ThreadPool& threads, Action step, Action then);
  void offer(const WorkPtr& work);
  void accept(const WorkPtr& work, Origin origin);
  void diagnose(const WorkPtr& work, const Failure& failure);
  void follow(const WorkPtr& work);
  void start_over_with_original_bases(const WorkPtr& work);
  void scan_srs(const WorkPtr& work);
  [[nodiscard]] Error explain(const Work& work, NextStep step) const;
  void blame(Origin origin, const std::string& cause);
  bool ended_as_cancelled(const WorkPtr& work);
  void end(const WorkPtr& work, const MaybeError& outcome);

  Context& context_;
  Workers& workers_;
  SrsCache& cache_;
  PinnedSegments& segments_;
  Handlers handlers_;
  std::map<LeaseId, WorkPtr> work_;
  std::map<JobId, std::uint32_t> parsed_;  ///< Has each open job that has submitted.
  ThreadPool checkers_;
  ThreadPool diagnosers_;
};

}  // namespace sealant::agent
