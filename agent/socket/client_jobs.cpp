#include "agent/socket/client_jobs.h"

#include <algorithm>
#include <bit>

#include "io/base/text.h"

namespace sealant::agent {
namespace {

constexpr std::size_t kFailedJobsRemembered = 64;

}  // namespace

class ClientJobs::Replies final : public JobObserver {
 public:
  Replies(ClientJobs& owner, Caller opener) : owner_(owner), opener_(opener) {}

  void begun(const Job& job) override {
    send(ipc::JobOpened{job.id(), job.rank.priority, job.partitions()},
         std::exchange(opener_.request_id, 0));
  }

  void waiting(const Job& job, const std::string& reason) override {
    send(ipc::Waiting{job.id(), reason});
  }

  void proved(const Job& job, std::uint32_t partition, const prover::Proof& proof) override {
    send(ipc::PartitionProved{job.id(), partition,
                              std::bit_cast<std::array<std::uint8_t, 384>>(proof),
                              prover::compress(proof)});
  }

  void succeeded(const Job& job) override { send(ipc::JobResult{job.id(), job.phases()}); }

  void failed(const Job& job, const Error& error, std::uint64_t request) override {
    for (std::span rest = error.faulty_sectors(); !rest.empty();) {
      const auto part = rest.first(std::min(rest.size(), ipc::FaultySectors::kMostInPacket));
      send(ipc::FaultySectors{job.id(), {part.begin(), part.end()}});
      rest = rest.subspan(part.size());
    }
    // Before JobOpened, the Failure answers the opening request.
    send(ipc::Failure{error.code(), printable(error.what(), 4096), job.id()},
         request != 0 ? request : opener_.request_id);
    std::set<JobId>& failed = owner_.failed_[opener_.connection];
    if (failed.size() >= kFailedJobsRemembered) failed.erase(failed.begin());
    failed.insert(job.id());
  }

 private:
  void send(ipc::Body body, std::uint64_t request = 0) {
    owner_.connections_.send({opener_.connection, request}, std::move(body));
  }

  ClientJobs& owner_;
  Caller opener_;  ///< Its request id is zero once that was answered.
};

class ClientJobs::LentSegments final : public WitnessSource {
 public:
  explicit LentSegments(ClientJobs& owner) : owner_(owner) {}

  [[nodiscard]] bool in_agent() const override { return false; }

  void fill(const Job& job, const Lease& lease) override {
    for (std::uint32_t first = 0; first < lease.wanted; first += ipc::kMaxPacketDescriptors) {
      const auto count = std::min<std::uint32_t>(ipc::kMaxPacketDescriptors, lease.wanted - first);
      std::vector<Fd> descriptors(count);
      for (std::uint32_t i = 0; i < count; ++i) {
        descriptors[i] = owner_.segments_.at(lease.segments[first + i])->segment().lend();
      }
      owner_.connections_.send({job.client.connection, lease.request},
                               ipc::LeaseGranted{lease.id, lease.wanted, first, count},
                               std::move(descriptors));
    }
  }

 private:
  ClientJobs& owner_;
};

std::unique_ptr<JobObserver> ClientJobs::replies_to(Caller caller) {
  return std::make_unique<Replies>(*this, caller);
}

void ClientJobs::open(const Client& client, Caller caller, const ipc::OpenJob& request,
                      const SrsFile& srs) {
  jobs_.begin(jobs_.open({client, srs, request.priority, request.partitions, request.deadline_ms,
                          std::make_shared<LentSegments>(*this), replies_to(caller)}),
              request.partitions);
}

const Job& ClientJobs::own_job(Caller caller, JobId id) const {
  const Job* job = jobs_.find(id);
  if (job == nullptr || job->client.connection != caller.connection) {
    throw Error(Code::not_found, text("this connection has no open job {}", id));
  }
  if (job->source->in_agent()) {
    throw Error(Code::bad_argument,
                text("job {} has no leases: the agent writes its witnesses itself", id));
  }
  return *job;
}

void ClientJobs::request_lease(Caller caller, const ipc::RequestLease& request) {
  jobs_.request_lease(own_job(caller, request.job_id).id(), request.segments, caller.request_id);
}

void ClientJobs::release_lease(Caller caller, LeaseId id) {
  const auto found = jobs_.leases().find(id);
  if (found == jobs_.leases().end()) return;  // Its job may just have failed.
  const Job* job = jobs_.find(found->second.job);
  if (job != nullptr && job->client.connection == caller.connection && !job->source->in_agent() &&
      found->second.state == Lease::State::writing) {
    jobs_.release(id);
  }
}

void ClientJobs::check(const Job& job, const ipc::SubmitPartition& request) const {
  const auto found = jobs_.leases().find(request.lease_id);
  if (!job.leases.contains(request.lease_id) || found->second.state != Lease::State::writing) {
    throw Error(Code::not_found, text("the job holds no lease {} to submit", request.lease_id));
  }
  if (request.partition >= job.partitions()) {
    throw Error(Code::bad_argument, text("the job has {} partitions, so none is number {}",
                                         job.partitions(), request.partition));
  }
  if (job.submitted[request.partition]) {
    throw Error(Code::bad_argument, text("partition {} was submitted twice", request.partition));
  }
  if (request.used_bytes.size() != found->second.segments.size()) {
    throw Error(Code::malformed_message,
                text("used_bytes has {} entries for a lease of {} segments",
                     request.used_bytes.size(), found->second.segments.size()));
  }
  if (const std::uint32_t most = std::ranges::max(request.used_bytes);
      most > context_.host.segment_bytes) {
    throw Error(Code::witness_malformed, text("{} bytes are said to be used of a segment of {}",
                                              most, context_.host.segment_bytes));
  }
}

void ClientJobs::submit(Caller caller, const ipc::SubmitPartition& request) {
  if (failed_[caller.connection].contains(request.job_id)) return;  // It crossed the Failure.
  const Job& job = own_job(caller, request.job_id);
  if (const MaybeError refusal = attempt([&] { check(job, request); })) {
    jobs_.fail(job.id(), *refusal, caller.request_id);
    return;
  }
  jobs_.submit(request.lease_id,
               {request.partition, request.used_bytes, request.shape,
                std::bit_cast<prover::Fr>(request.r), std::bit_cast<prover::Fr>(request.s)});
}

void ClientJobs::cancel(const Client& client, Caller caller, JobId id) {
  const Job* job = jobs_.find(id);
  if (job == nullptr) throw Error(Code::not_found, text("no job {} is open", id));
  if (job->client.peer.uid != client.peer.uid && !client.is_operator()) {
    throw Error(Code::permission_denied,
                text("job {} belongs to another user: cancel it as that user or as root", id));
  }
  jobs_.fail(id, Error(Code::cancelled, text("job {} was cancelled by {}", id, client.label())));
  connections_.answer(caller, std::nullopt);
}

void ClientJobs::connection_closed(ConnectionId connection) {
  jobs_.fail_if([=](const Job& job) { return job.client.connection == connection; },
                Error(Code::connection_lost, "its client went away"));
  failed_.erase(connection);
}

}  // namespace sealant::agent
