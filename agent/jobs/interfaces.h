// What Jobs needs of others: a source for each job's witnesses, an observer of its results, and
// the proving of a written partition. All calls are on the loop's thread.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "agent/policy/pool_ledger.h"
#include "agent/policy/stopwatch.h"
#include "agent/srs/entry.h"
#include "prover/groth16.h"

namespace sealant::agent {

struct Job;
struct Lease;

/// A witness in the segments of a lease.
struct WrittenPartition {
  std::uint32_t partition = 0;
  std::vector<std::uint32_t> used_bytes;  ///< For each segment.
  witness::Shape shape;
  prover::Fr r{};
  prover::Fr s{};
  std::optional<prover::Fr> t;  ///< See prover::rescale.
};

/// Where a job's witnesses come from: its client, or the agent's own generator.
class WitnessSource {
 public:
  virtual ~WitnessSource() = default;

  /// The agent's own source cannot stall, can write a witness again, and answers each fill() even
  /// after its job has ended.
  [[nodiscard]] virtual bool in_agent() const = 0;
  /// Whether it could fill a lease now.
  [[nodiscard]] virtual bool ready() const { return true; }
  /// Why not; empty unless that is worth telling.
  [[nodiscard]] virtual std::string obstacle() const { return {}; }
  /// Starts on a granted lease, which later goes to Jobs::submit or Jobs::release. If it throws,
  /// the job fails.
  virtual void fill(const Job& job, const Lease& lease) = 0;
  virtual void job_ended() {}
};

/// Who is told how a job goes. The last call is succeeded() or failed().
class JobObserver {
 public:
  virtual ~JobObserver() = default;

  /// The number of its partitions is known.
  virtual void begun(const Job& job) = 0;
  virtual void waiting(const Job& job, const std::string& reason) = 0;
  virtual void proved(const Job& job, std::uint32_t partition, const prover::Proof& proof) = 0;
  virtual void succeeded(const Job& job) = 0;
  /// `request` is the one that led to the error, or zero.
  virtual void failed(const Job& job, const Error& error, std::uint64_t request) = 0;
};

struct Submission {
  LeaseId lease = 0;
  Rank rank;
  std::uint32_t job_partitions = 0;  ///< How many the job submits in all.
  SrsHandle entry;
  bool from_client = false;
  std::vector<SegmentIndex> segments;
  WrittenPartition written;
  Nanoseconds deadline = kNever;  ///< The job's own. Its rank may have lost it.
};

/// Turns written partitions into checked proofs.
class Proving {
 public:
  struct Handlers {
    /// `track` is a device's id, or empty.
    std::function<void(LeaseId, Stage, const std::string& track, Nanoseconds at)> entered;
    /// Comes once for each submission, when nothing reads its segments any more. The proof is
    /// valid unless there is an error.
    std::function<void(LeaseId, const MaybeError&, const prover::Proof&)> ended;
    /// Nothing reads the segments of this witness, the agent's own, before it ends.
    std::function<void(LeaseId)> witness_read;
    /// After that and in place of `ended`: the partition needs another try, in a new submission.
    std::function<void(LeaseId)> write_again;
  };

  virtual ~Proving() = default;

  virtual void report_to(Handlers handlers) = 0;
  /// Throws unless some device can prove with this SRS.
  virtual void require_device(const SrsFile& source, Priority priority) const = 0;
  virtual void submit(Submission submission) = 0;
  /// Call when a job ends, however it does. What is left of it ends as cancelled, now or later.
  virtual void close(JobId job) = 0;
};

}  // namespace sealant::agent
