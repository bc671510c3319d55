// Jobs as their clients see them: the replies, and the leases that a client writes itself.
#pragma once

#include <map>
#include <memory>
#include <set>

#include "agent/jobs/jobs.h"
#include "agent/pool/segments.h"
#include "agent/socket/connections.h"

namespace sealant::agent {

class ClientJobs {
 public:
  ClientJobs(Context& context, Connections& connections, Jobs& jobs, PinnedSegments& segments)
      : context_(context), connections_(connections), jobs_(jobs), segments_(segments) {}

  /// Tells a new job's progress to `caller`, whose request opens it.
  std::unique_ptr<JobObserver> replies_to(Caller caller);

  // These answer `caller`, or throw the refusal.
  void open(const Client& client, Caller caller, const ipc::OpenJob& request, const SrsFile& srs);
  void request_lease(Caller caller, const ipc::RequestLease& request);
  void release_lease(Caller caller, LeaseId id);
  void submit(Caller caller, const ipc::SubmitPartition& request);
  void cancel(const Client& client, Caller caller, JobId id);

  void connection_closed(ConnectionId connection);

 private:
  class Replies;
  class LentSegments;

  /// Throws unless it is a job of this connection whose witnesses its client writes.
  [[nodiscard]] const Job& own_job(Caller caller, JobId id) const;
  void check(const Job& job, const ipc::SubmitPartition& request) const;

  Context& context_;
  Connections& connections_;
  Jobs& jobs_;
  PinnedSegments& segments_;
  /// Each connection's latest failed jobs: messages about them may still be on their way.
  std::map<ConnectionId, std::set<JobId>> failed_;
};

}  // namespace sealant::agent
