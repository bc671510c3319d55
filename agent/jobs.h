// Jobs from opening to result: their leases, their partitions, and what their clients are told.
#pragma once

#include <functional>
#include <map>
#include <set>

#include "agent/job.h"
#include "agent/pipeline.h"

namespace sealant::agent {

class Jobs {
 public:
  Jobs(Context& context, Connections& connections, Pool& pool, SrsCache& cache, Workers& workers);

  // These answer `caller`, or throw the refusal.
  void open(const Client& client, Caller caller, const ipc::OpenJob& request,
            const SrsFile& source);
  void request_lease(Caller caller, const ipc::RequestLease& request);
  void release_lease(Caller caller, LeaseId id);
  void submit(Caller caller, const ipc::SubmitPartition& request);
  void cancel(const Client& client, Caller caller, JobId id);

  void fail_if(const std::function<bool(const Job&)>& matches, const Error& error);
  void connection_closed(ConnectionId connection);
  void srs_changed(const SrsEntry& entry);

  /// Call after each round of events: loads, evicts, grants, and tells clients why they wait.
  void advance();
  /// Call a few times a second.
  void tick();

  [[nodiscard]] std::size_t size() const { return jobs_.size(); }
  /// Fills in the jobs and the segments.
  void describe(ipc::queue::Snapshot& snapshot) const;

 private:
  struct PerConnection {
    std::set<JobId> jobs;
    /// Its latest failed jobs: messages about them may still be on their way.
    std::set<JobId> failed;
  };

  Job* find(JobId id);
  Job* own_job(Caller caller, JobId id, bool answered);
  void check(const Job& job, const ipc::SubmitPartition& request) const;
  void lend(LeaseId id, const std::vector<SegmentIndex>& segments, const Outcome& failure);
  void prove(Job& job, Lease& lease, const ipc::SubmitPartition& request);
  void partition_ended(LeaseId id, const Outcome& outcome, const prover::Proof& proof);
  void retire(Lease& lease);
  void fail(Job& job, const Error& error, std::uint64_t request_id = 0);
  void close(Job& job, const std::string& outcome, Nanoseconds now);
  void refresh(Job& job, Nanoseconds now);
  [[nodiscard]] std::string waits_for(const Job& job) const;

  Context& context_;
  Connections& connections_;
  Pool& pool_;
  SrsCache& cache_;
  Workers& workers_;
  Turns turns_;
  JobId last_job_ = 0;
  LeaseId last_lease_ = 0;
  std::map<JobId, Job> jobs_;
  std::map<LeaseId, Lease> leases_;
  std::map<LeaseId, ipc::SubmitPartition> written_;
  std::map<ConnectionId, PerConnection> per_connection_;
  std::map<std::uint32_t, std::size_t> per_user_;
  std::set<JobId> touched_;  ///< Since the last advance().
  Pipeline pipeline_;
};

}  // namespace sealant::agent
