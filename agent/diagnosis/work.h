// A partition on its way to a proof, with what has gone wrong so far.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "agent/devices/lane_thread.h"
#include "agent/jobs/interfaces.h"
#include "agent/policy/failed_try.h"
#include "agent/pool/segments.h"

namespace sealant::agent {

struct FailedTry {
  TryFailure kind;
  Origin origin;
  prover::QuerySums sums{};  ///< Of a wrong proof.
  MaybeError error;          ///< Of the other kinds.
};

/// A thread has it, or a lane, or the loop: never two at once.
struct Work : Submission {
  /// Empty once its witness has left the pool.
  std::vector<std::shared_ptr<PinnedSegment>> memory;
  std::shared_ptr<const prover::Srs> srs;
  std::shared_ptr<prover::Partition> partition;
  bool last_of_job = false;
  LaneSet lanes = 0;  ///< Those that it was last offered to.
  prover::Proof proof{};

  std::vector<FailedTry> failures;
  FailedTries tries;        ///< Of the last two of `failures`.
  LaneSet tried_lanes = 0;  ///< Its next try goes to others, if there are any.
  bool failed_to_read = false;
  bool failed_when_prepared = false;
  std::string damage;  ///< What a scan of the SRS found.
};
using WorkPtr = std::shared_ptr<Work>;

}  // namespace sealant::agent
