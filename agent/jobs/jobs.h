// The table of jobs, from opening to result, and their leases. It knows no socket, no thread and
// no clock but the context's.
#pragma once

#include <functional>
#include <map>
#include <set>
#include <span>

#include "agent/jobs/job.h"
#include "agent/pool/pool.h"

namespace sealant::agent {

struct NewJob {
  Client client;
  SrsFile srs;
  Priority priority = Priority::bulk;
  std::uint32_t expected_partitions = 1;  ///< What its turn costs.
  std::uint64_t deadline_ms = 0;
  std::shared_ptr<WitnessSource> source;
  std::unique_ptr<JobObserver> observer;
  Subject subject;
};

class Jobs {
 public:
  Jobs(Context& context, Pool& pool, SrsCache& cache, Proving& proving);

  /// Throws the refusal. Once it returns, the job's observer hears of every error.
  JobId open(NewJob request);
  /// Sets the number of partitions, of which those in `proved` are left out. This and every call
  /// below may end the job.
  void begin(JobId id, std::uint32_t partitions, std::span<const std::uint32_t> proved = {});
  void set_reading(JobId id, bool reading);
  void set_subject(JobId id, const Subject& subject) { jobs_.at(id).subject = subject; }

  void request_lease(JobId id, std::uint32_t segments, std::uint64_t request = 0);
  /// Takes a lease that is being written. `written` was checked against it.
  void submit(LeaseId id, WrittenPartition written);
  /// Takes one back unused.
  void release(LeaseId id) { retire(leases_.at(id)); }

  void fail(JobId id, const Error& error, std::uint64_t request = 0);
  void fail_if(const std::function<bool(const Job&)>& matches, const Error& error);
  void srs_changed(const SrsEntry& entry);

  /// Call after each round of events, and after the host's memory is shared out: grants leases,
  /// and tells clients why they wait.
  void advance();
  /// Call a few times a second.
  void tick();

  [[nodiscard]] const Job* find(JobId id) const;
  [[nodiscard]] const std::map<JobId, Job>& all() const { return jobs_; }
  [[nodiscard]] const std::map<LeaseId, Lease>& leases() const { return leases_; }

 private:
  Job* open_job(JobId id);
  void serve_pool();
  void fill(LeaseId id, const std::vector<SegmentIndex>& segments, const MaybeError& failure);
  void prove_written();
  bool give_way();
  void write_again(Lease& lease);
  void prove(Job& job, Lease& lease);
  void partition_ended(LeaseId id, const MaybeError& error, const prover::Proof& proof);
  void succeed(Job& job);
  void release_segments(Lease& lease);
  void retire(Lease& lease);
  void close(Job& job, const std::string& outcome, Nanoseconds now);
  void tell_why_it_waits(Job& job);

  Context& context_;
  Pool& pool_;
  SrsCache& cache_;
  Proving& proving_;
  Turns turns_;
  JobId last_job_ = 0;
  LeaseId last_lease_ = 0;
  std::map<JobId, Job> jobs_;
  std::map<LeaseId, Lease> leases_;
  std::set<LeaseId> written_;
  std::map<std::uint32_t, std::size_t> per_user_;
  std::set<JobId> touched_;  ///< Since the last advance().
};

}  // namespace sealant::agent
