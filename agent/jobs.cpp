#include "agent/jobs.h"

#include <algorithm>
#include <bit>

#include "agent/limits.h"
#include "agent/system/log.h"
#include "ipc/text.h"

namespace sealant::agent {
namespace {

using State = Lease::State;

constexpr std::size_t kFailedJobsRemembered = 64;

std::string subject(const Job& job) {
  return text("job {} ({}, {} x {}) of {}", job.id(), ipc::name(job.rank.priority),
              job.partitions(), job.entry->source.name, job.client.label());
}

}  // namespace

Jobs::Jobs(Context& context, Connections& connections, Pool& pool, SrsCache& cache,
           Workers& workers)
    : context_(context),
      connections_(connections),
      pool_(pool),
      cache_(cache),
      workers_(workers),
      pipeline_(context, workers, cache,
                {[this](LeaseId id, Stage stage, const std::string& device, Nanoseconds at) {
                   Lease& lease = leases_.at(id);
                   if (Job* job = find(lease.job)) job->move(lease, stage, device, at);
                 },
                 std::bind_front(&Jobs::partition_ended, this)}) {}

Job* Jobs::find(JobId id) {
  const auto found = jobs_.find(id);
  return found == jobs_.end() ? nullptr : &found->second;
}

void Jobs::open(const Client& client, Caller caller, const ipc::OpenJob& request,
                const SrsFile& source) {
  if (per_user_[client.peer.uid] >= limits::kJobsPerUser) {
    throw Error(Code::limit_exceeded,
                text("user {} has {} open jobs, which is the limit: wait for some to end",
                     client.peer.uid, limits::kJobsPerUser));
  }
  const Priority priority = request.priority;
  static_cast<void>(workers_.lanes_for(source, priority));
  const SrsHandle entry = cache_.admit(source, priority);

  const Nanoseconds now = ipc::monotonic_ns();
  Job& job = jobs_[++last_job_];
  job.client = client;
  job.entry = entry;
  job.opened_at = job.active_at = now;
  if (request.deadline_ms != 0) {
    job.deadline = now + (std::min(request.deadline_ms, limits::kDeadlineMs) * kMillisecond);
  }
  job.rank = turns_.open(last_job_, job.owner(), priority, request.partitions, job.deadline);
  job.stopwatch = Stopwatch(now);
  job.submitted.resize(request.partitions);
  ++entry->jobs;
  entry->demand.insert(job.rank);
  ++per_user_[client.peer.uid];
  per_connection_[client.connection].jobs.insert(job.id());
  touched_.insert(job.id());
  log::debug("{} opened", subject(job));
  connections_.send(caller, ipc::JobOpened{job.id(), priority});
}

/// Null for a message that crossed its job's Failure, unless it has to be `answered`.
Job* Jobs::own_job(Caller caller, JobId id, bool answered) {
  Job* job = find(id);
  if (job != nullptr && job->client.connection == caller.connection) return job;
  if (!answered && per_connection_[caller.connection].failed.contains(id)) return nullptr;
  throw Error(Code::not_found, text("this connection has no open job {}", id));
}

void Jobs::request_lease(Caller caller, const ipc::RequestLease& request) {
  Job& job = *own_job(caller, request.job_id, true);
  const std::uint32_t largest = pool_.ledger().largest_lease(job.rank.priority);
  const std::uint64_t segment = context_.host.segment_bytes;
  Outcome refusal;
  if (request.segments == 0) {
    refusal = Error(Code::bad_argument, "a lease needs at least one segment");
  } else if (request.segments > largest) {
    refusal =
        Error(Code::out_of_memory,
              text("a partition needs {} of the pool, which can lend {} at most: raise "
                   "pool_size",
                   format_bytes(request.segments * segment), format_bytes(largest * segment)));
  } else if (job.open_leases >= limits::kOpenLeasesPerJob) {
    refusal = Error(
        Code::limit_exceeded,
        text("the job has {} leases that are not submitted, which is the limit", job.open_leases));
  }
  if (refusal) {
    fail(job, *refusal, caller.request_id);
    return;
  }

  Lease& lease = leases_[++last_lease_];
  lease = {last_lease_, job.id(), caller, job.client.peer.pid, request.segments};
  lease.entry = job.entry;
  job.leases.insert(lease.id);
  ++job.open_leases;
  job.move(lease, Stage::segments, "", ipc::monotonic_ns());
  job.entry->demand.insert(job.rank);
  touched_.insert(job.id());
  pool_.ledger().request({lease.id, job.rank, job.entry->id, lease.wanted, job.client.peer.uid});
}

void Jobs::lend(LeaseId id, const std::vector<SegmentIndex>& segments, const Outcome& failure) {
  Lease& lease = leases_.at(id);
  lease.segments = segments;
  lease.state = State::writing;
  Job* job = find(lease.job);
  if (job == nullptr) {
    retire(lease);
    return;
  }
  job->move(lease, Stage::write, "", ipc::monotonic_ns());
  touched_.insert(job->id());
  const auto send = [&] {
    for (std::uint32_t first = 0; first < lease.wanted; first += ipc::kMaxPacketDescriptors) {
      const auto count = std::min<std::uint32_t>(ipc::kMaxPacketDescriptors, lease.wanted - first);
      std::vector<ipc::Fd> descriptors(count);
      for (std::uint32_t i = 0; i < count; ++i) {
        descriptors[i] = pool_.at(segments[first + i])->segment().lend();
      }
      connections_.send(lease.caller, ipc::LeaseGranted{id, lease.wanted, first, count},
                        std::move(descriptors));
    }
  };
  if (const Outcome error = failure ? failure : attempt(send)) {
    fail(*job, *error, lease.caller.request_id);
  }
}

void Jobs::release_lease(Caller caller, LeaseId id) {
  const auto found = leases_.find(id);
  if (found == leases_.end()) return;  // Its job may just have failed.
  Lease& lease = found->second;
  if (lease.caller.connection == caller.connection && lease.state == State::writing) retire(lease);
}

void Jobs::check(const Job& job, const ipc::SubmitPartition& request) const {
  const auto found = leases_.find(request.lease_id);
  if (!job.leases.contains(request.lease_id) || found->second.state != State::writing) {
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

void Jobs::submit(Caller caller, const ipc::SubmitPartition& request) {
  Job* job = own_job(caller, request.job_id, false);
  if (job == nullptr) return;
  if (const Outcome refusal = attempt([&] { check(*job, request); })) {
    fail(*job, *refusal, caller.request_id);
    return;
  }
  Lease& lease = leases_.at(request.lease_id);
  lease.partition = static_cast<std::int32_t>(request.partition);
  job->submitted[request.partition] = true;
  if (lease.holds_srs) {
    prove(*job, lease, request);
    return;
  }
  // Its segments still count as stalled, so that more urgent work does not wait for them.
  lease.state = State::written;
  written_.emplace(lease.id, request);
  job->move(lease, Stage::srs_load, "", ipc::monotonic_ns());
}

void Jobs::prove(Job& job, Lease& lease, const ipc::SubmitPartition& request) {
  lease.state = State::proving;
  lease.hold_srs();
  --job.open_leases;

  Submission submission{lease.id, job.rank, job.partitions(), job.entry, request.shape};
  submission.r = std::bit_cast<prover::Fr>(request.r);
  submission.s = std::bit_cast<prover::Fr>(request.s);
  const std::vector<SegmentIndex> lent = std::exchange(lease.segments, {});
  for (std::size_t i = 0; i < lent.size(); ++i) {
    pool_.ledger().submitted(lent[i]);
    if (request.used_bytes[i] == 0) {  // The client's margin.
      pool_.release(lent[i], ipc::monotonic_ns());
      continue;
    }
    lease.segments.push_back(lent[i]);
    lease.used_bytes.push_back(request.used_bytes[i]);
    submission.segments.push_back(pool_.at(lent[i]));
    submission.extents.emplace_back(
        pool_.at(lent[i])->segment().memory().first(request.used_bytes[i]));
  }
  pipeline_.submit(std::move(submission));
}

void Jobs::partition_ended(LeaseId id, const Outcome& outcome, const prover::Proof& proof) {
  Lease& lease = leases_.at(id);
  Job* job = find(lease.job);
  const auto partition = static_cast<std::uint32_t>(lease.partition);
  retire(lease);
  if (job == nullptr) return;
  if (outcome) {
    fail(*job, Error(outcome->code(), text("partition {}: {}", partition, outcome->what())));
    return;
  }

  const Caller client{job->client.connection};
  connections_.send(client,
                    ipc::PartitionProved{job->id(), partition,
                                         std::bit_cast<std::array<std::uint8_t, 384>>(proof),
                                         prover::compress(proof)});
  ++context_.status.totals.partitions;
  std::vector<const std::set<Rank>*> waiting;
  for (const auto& [srs, entry] : cache_.entries()) waiting.push_back(&entry->demand);
  turns_.served(job->rank, ++job->proved, waiting);
  if (job->proved < job->partitions()) return;

  const Nanoseconds now = ipc::monotonic_ns();
  job->stopwatch.advance(now);
  job->entry->partition_time = job->partition_time();
  const ipc::JobResult result{job->id(), job->phases()};
  connections_.send(client, result);
  std::string phases;
  for (const ipc::PhaseTime& phase : result.phases) {
    phases += text(", {} {}", phase.name, format_duration(phase.duration_ns));
  }
  log::info("{} proved in {}{}", subject(*job), format_duration(now - job->opened_at), phases);
  if (now > job->deadline) {
    log::warn("job {} missed its deadline by {}", job->id(), format_duration(now - job->deadline));
  }
  close(*job, "ok", now);
}

void Jobs::retire(Lease& lease) {
  const Nanoseconds now = ipc::monotonic_ns();
  for (const SegmentIndex index : lease.segments) pool_.release(index, now);
  lease.let_go_of_srs(now);
  written_.erase(lease.id);
  if (Job* job = find(lease.job)) {
    if (lease.state == State::requested) pool_.ledger().withdraw(job->rank, lease.id);
    if (lease.state != State::proving) --job->open_leases;
    job->move(lease, Stage::client, "", now);
    job->leases.erase(lease.id);
    job->active_at = now;
    touched_.insert(job->id());
  }
  leases_.erase(LeaseId{lease.id});
}

void Jobs::cancel(const Client& client, Caller caller, JobId id) {
  Job* job = find(id);
  if (job == nullptr) throw Error(Code::not_found, text("no job {} is open", id));
  if (job->client.peer.uid != client.peer.uid && !client.is_operator()) {
    throw Error(Code::permission_denied,
                text("job {} belongs to another user: cancel it as that user or as root", id));
  }
  fail(*job, Error(Code::cancelled, text("job {} was cancelled by {}", id, client.label())));
  connections_.answer(caller, std::nullopt);
}

void Jobs::fail_if(const std::function<bool(const Job&)>& matches, const Error& error) {
  std::vector<JobId> ids;
  for (const auto& [id, job] : jobs_) {
    if (matches(job)) ids.push_back(id);
  }
  for (const JobId id : ids) fail(jobs_.at(id), error);
}

void Jobs::connection_closed(ConnectionId connection) {
  for (const JobId id : std::set(per_connection_[connection].jobs)) {
    fail(jobs_.at(id), Error(Code::connection_lost, "its client went away"));
  }
  per_connection_.erase(connection);
}

void Jobs::fail(Job& job, const Error& error, std::uint64_t request_id) {
  const Code code = error.code();
  if (code == Code::cancelled || code == Code::connection_lost || code == Code::draining) {
    log::info("{} ended: {}", subject(job), error.what());
  } else {
    context_.note_problem(subject(job) + " failed", error, job.id());
  }
  connections_.send({job.client.connection, request_id},
                    ipc::Failure{code, printable(error.what(), 4096), job.id()});
  std::set<JobId>& failed = per_connection_[job.client.connection].failed;
  if (failed.size() >= kFailedJobsRemembered) failed.erase(failed.begin());
  failed.insert(job.id());
  close(job, std::string(name(code)), ipc::monotonic_ns());
}

void Jobs::close(Job& job, const std::string& outcome, Nanoseconds now) {
  for (const LeaseId id : std::set(job.leases)) {
    Lease& lease = leases_.at(id);
    job.move(lease, Stage::client, "", now);
    // The pool or the pipeline will hand the others back.
    if (lease.state != State::granted && lease.state != State::proving) retire(lease);
  }
  job.wait_for_srs(false, now);
  ipc::queue::Job record = job.describe();
  record.ended_at_ns = now;
  record.outcome = outcome;
  record.spans = std::move(job.spans);
  context_.status.record(std::move(record));

  --job.entry->jobs;
  job.entry->demand.erase(job.rank);
  --per_user_[job.client.peer.uid];
  per_connection_[job.client.connection].jobs.erase(job.id());
  turns_.close(job.rank, job.owner());
  const JobId id = job.id();
  jobs_.erase(id);
  pipeline_.close(id);
}

}  // namespace sealant::agent
