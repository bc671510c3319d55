// A partition's way from its segments to a checked proof.
//
//   parse -> device -> verify -> proof
//              ^         |
//              +- once - diagnose -> error
//
// Parsing, verifying and diagnosing have threads of their own, so that devices only compute.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "agent/devices/workers.h"
#include "agent/pool.h"
#include "agent/srs/cache.h"
#include "prover/groth16.h"

namespace sealant::agent {

struct Submission {
  LeaseId lease = 0;
  Rank rank;
  std::uint32_t job_partitions = 0;
  SrsHandle entry;
  witness::Shape shape;
  std::vector<std::shared_ptr<PinnedSegment>> segments;
  std::vector<witness::Extent> extents;
  prover::Fr r{};
  prover::Fr s{};
};

class Pipeline final : private LaneListener {
 public:
  struct Handlers {
    /// `track` is a device's id, or empty.
    std::function<void(LeaseId, Stage, const std::string& track, Nanoseconds at)> entered;
    /// Comes once for each submission, when nothing reads its segments any more. The proof is
    /// valid unless there is an error.
    std::function<void(LeaseId, const Outcome&, const prover::Proof&)> ended;
  };

  Pipeline(Context& context, Workers& workers, SrsCache& cache, Handlers handlers);

  void submit(Submission submission);
  /// Call when a job ends, however it does. What is left of it ends as cancelled, now or later.
  void close(JobId job);

 private:
  struct Failure {
    Origin origin;
    std::optional<prover::QuerySums> sums;  ///< If it failed the pairing check.
    Outcome error;                          ///< If not.
    bool thrown = false;                    ///< By the back end, of no partition in particular.
  };
  /// A crew has it, or a lane, or the loop: never two at once.
  struct Work : Submission {
    std::shared_ptr<const prover::Srs> srs;
    std::shared_ptr<prover::Partition> partition;
    bool still_lent = false;  ///< So its client could change it, and no device is to blame.
    bool last_of_job = false;
    std::optional<Failure> first_failure;
    prover::Proof proof{};
  };
  using WorkPtr = std::shared_ptr<Work>;

  void entered(LeaseId lease, Stage stage, LaneIndex lane, Nanoseconds at) override;
  void finished(LeaseId lease, Origin origin, const prover::QuerySums& sums) override;
  void failed(LeaseId lease, Origin origin, const Error& error) override;
  void dropped(LeaseId lease) override;
  void broke(const std::vector<LeaseId>& leases, Origin origin, const Error& error) override;
  void preempted() override;

  /// Runs `step` on a crew, then `then` on the loop. An error or a closed job ends the work
  /// instead.
  void on_crew(const WorkPtr& work, Stage stage, Crew& crew, Action step, Action then);
  Crew& checkers_for(const Work& work);
  void offer(const WorkPtr& work);
  void accept(const WorkPtr& work, Origin origin);
  void diagnose(const WorkPtr& work, const Failure& failure);
  void give_up(const WorkPtr& work, const Failure& second);
  [[nodiscard]] Error explain(const Work& work, const Failure& second);
  void blame(Origin origin, const std::string& cause);
  bool ended_as_cancelled(const WorkPtr& work);
  void end(const WorkPtr& work, const Outcome& outcome);

  Context& context_;
  Workers& workers_;
  SrsCache& cache_;
  Handlers handlers_;
  std::map<LeaseId, WorkPtr> work_;
  std::map<JobId, std::uint32_t> parsed_;  ///< Has each open job that has submitted.
  Crew checkers_;
  Crew urgent_checkers_;
  Crew doctors_;
};

}  // namespace sealant::agent
