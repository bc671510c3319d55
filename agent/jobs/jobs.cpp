#include "agent/jobs/jobs.h"

#include <algorithm>

#include "agent/format.h"
#include "agent/jobs/report.h"
#include "agent/limits.h"
#include "io/base/text.h"
#include "io/service/log.h"

namespace sealant::agent {

using State = Lease::State;

Jobs::Jobs(Context& context, Pool& pool, SrsCache& cache, Proving& proving)
    : context_(context), pool_(pool), cache_(cache), proving_(proving) {
  const auto entered = [this](LeaseId id, Stage stage, const std::string& device, Nanoseconds at) {
    Lease& lease = leases_.at(id);
    if (Job* job = open_job(lease.job)) job->move(lease, stage, device, at);
  };
  proving.report_to({entered, std::bind_front(&Jobs::partition_ended, this),
                     [this](LeaseId id) { release_segments(leases_.at(id)); },
                     [this](LeaseId id) { write_again(leases_.at(id)); }});
}

const Job* Jobs::find(JobId id) const {
  const auto found = jobs_.find(id);
  return found == jobs_.end() ? nullptr : &found->second;
}

Job* Jobs::open_job(JobId id) { return jobs_.contains(id) ? &jobs_.at(id) : nullptr; }

JobId Jobs::open(NewJob request) {
  const std::uint32_t uid = request.client.peer.uid;
  if (per_user_[uid] >= limits::kJobsPerUser) {
    throw Error(Code::limit_exceeded,
                text("user {} has {} open jobs, which is the limit: wait for some to end", uid,
                     limits::kJobsPerUser));
  }
  proving_.require_device(request.srs, request.priority);
  cache_.require_admission(request.srs);

  const Nanoseconds now = context_.now();
  Job& job = jobs_[++last_job_];
  job.client = std::move(request.client);
  job.subject = request.subject;
  job.source = std::move(request.source);
  job.observer = std::move(request.observer);
  job.opened_at = job.active_at = now;
  if (request.deadline_ms != 0) {
    job.deadline = now + (std::min(request.deadline_ms, limits::kDeadlineMs) * kMillisecond);
  }
  job.rank = turns_.open(last_job_, job.owner(), request.priority, request.expected_partitions,
                         job.deadline);
  job.srs = cache_.claim(request.srs, job.rank);
  job.stopwatch = Stopwatch(now);
  ++per_user_[uid];
  touched_.insert(job.id());
  return job.id();
}

void Jobs::begin(JobId id, std::uint32_t partitions, std::span<const std::uint32_t> proved) {
  if (const MaybeError refusal = attempt([&] { check_partitions(partitions, proved); })) {
    fail(id, *refusal);
    return;
  }
  Job& job = jobs_.at(id);
  job.submitted.resize(partitions);
  for (const std::uint32_t partition : proved) job.submitted[partition] = true;
  job.proved = job.proved_before = std::uint32_t(std::ranges::count(job.submitted, true));
  touched_.insert(id);
  log::debug("{} opened", job.label());
  job.observer->begun(job);
  if (job.proved == partitions) succeed(job);
}

void Jobs::set_reading(JobId id, bool reading) {
  jobs_.at(id).set_in(Stage::reading, reading, context_.now());
  touched_.insert(id);
}

void Jobs::request_lease(JobId id, std::uint32_t segments, std::uint64_t request) {
  Job& job = jobs_.at(id);
  MaybeError refusal =
      attempt([&] { pool_.require_room("a partition", segments, job.rank.priority, false); });
  if (segments == 0) {
    refusal = Error(Code::bad_argument, "a lease needs at least one segment");
  } else if (job.open_leases >= limits::kOpenLeasesPerJob) {
    refusal = Error(
        Code::limit_exceeded,
        text("the job has {} leases that are not submitted, which is the limit", job.open_leases));
  }
  if (refusal) {
    fail(id, *refusal, request);
    return;
  }

  const bool own = job.source->in_agent();
  Lease& lease = leases_[++last_lease_];
  lease = {last_lease_, id, request, own ? context_.status.pid : job.client.peer.pid, segments};
  job.leases.insert(lease.id);
  ++job.open_leases;
  job.move(lease, Stage::segments, "", context_.now());
  job.srs.set_wanted(true);
  touched_.insert(id);
  pool_.ledger().request({lease.id, job.rank, segments, own ? kAgentOwner : job.client.peer.uid});
}

void Jobs::advance() {
  prove_written();
  serve_pool();
  if (give_way()) serve_pool();
  for (const JobId id : std::exchange(touched_, {})) {
    if (Job* job = open_job(id)) tell_why_it_waits(*job);
  }
}

void Jobs::serve_pool() {
  const auto is_ready = [this](const PoolLedger::Request& request) {
    const Job& job = jobs_.at(request.rank.job);
    return job.source->ready() && job.entry().ready();
  };
  const auto begun = [this](LeaseId id) { leases_.at(id).state = State::granted; };
  pool_.serve(is_ready, begun, std::bind_front(&Jobs::fill, this));
}

void Jobs::fill(LeaseId id, const std::vector<SegmentIndex>& segments, const MaybeError& failure) {
  Lease& lease = leases_.at(id);
  lease.segments = segments;
  lease.state = State::writing;
  Job* job = open_job(lease.job);
  if (job == nullptr || !job->source->ready()) {
    retire(lease);
    return;
  }
  job->move(lease, job->source->in_agent() ? Stage::synthesis : Stage::write, "", context_.now());
  touched_.insert(job->id());
  const MaybeError error = failure ? failure : attempt([&] { job->source->fill(*job, lease); });
  if (!error) return;
  const std::uint64_t request = lease.request;
  retire(lease);
  fail(job->id(), *error, request);
}

void Jobs::submit(LeaseId id, WrittenPartition written) {
  Lease& lease = leases_.at(id);
  Job& job = jobs_.at(lease.job);
  job.submitted.at(written.partition) = true;
  lease.written = std::move(written);
  if (job.entry().ready()) {
    prove(job, lease);
    return;
  }
  // A client's segments still count as stalled, so that more urgent work does not wait for them.
  lease.state = State::written;
  written_.insert(id);
  job.move(lease, Stage::srs_load, "", context_.now());
  touched_.insert(job.id());
}

void Jobs::prove_written() {
  for (const LeaseId id : std::set(written_)) {
    if (!written_.contains(id)) continue;
    Lease& lease = leases_.at(id);
    Job& job = jobs_.at(lease.job);
    if (job.entry().ready()) prove(job, lease);
  }
}

/// Drops the agent's own witnesses that wait for an SRS's digest, where more urgent work needs
/// their segments. Their source writes them again. Returns whether there were any.
bool Jobs::give_way() {
  bool any = false;
  for (const LeaseId id : std::set(written_)) {
    Lease& lease = leases_.at(id);
    Job& job = jobs_.at(lease.job);
    if (!job.source->in_agent() || pool_.ledger().blocked() <= job.rank.priority) continue;
    write_again(lease);
    any = true;
  }
  return any;
}

void Jobs::write_again(Lease& lease) {
  jobs_.at(lease.job).submitted[lease.written->partition] = false;
  retire(lease);
}

void Jobs::prove(Job& job, Lease& lease) {
  written_.erase(lease.id);
  lease.state = State::proving;
  --job.open_leases;

  const std::vector<SegmentIndex> lent = std::exchange(lease.segments, {});
  const std::vector<std::uint32_t> used_bytes = std::exchange(lease.written->used_bytes, {});
  for (std::size_t i = 0; i < lent.size(); ++i) {
    pool_.ledger().submitted(lent[i]);
    if (used_bytes[i] == 0) {  // The writer's margin.
      pool_.release(lent[i]);
      continue;
    }
    lease.segments.push_back(lent[i]);
    lease.written->used_bytes.push_back(used_bytes[i]);
  }
  proving_.submit({lease.id, job.rank, job.partitions() - job.proved_before, job.srs.entry(),
                   !job.source->in_agent(), lease.segments, *lease.written, job.deadline});
}

void Jobs::partition_ended(LeaseId id, const MaybeError& error, const prover::Proof& proof) {
  Lease& lease = leases_.at(id);
  Job* job = open_job(lease.job);
  const std::uint32_t partition = lease.written->partition;
  retire(lease);
  if (job == nullptr) return;
  if (error) {
    fail(job->id(), Error(error->code(), text("partition {}: {}", partition, error->what())));
    return;
  }
  job->observer->proved(*job, partition, proof);
  ++context_.status.totals.partitions;
  turns_.served(job->rank, ++job->proved - job->proved_before, cache_.demands());
  if (job->proved == job->partitions()) succeed(*job);
}

void Jobs::succeed(Job& job) {
  const Nanoseconds now = context_.now();
  job.stopwatch.advance(now);
  cache_.note_job(job.entry(), job.partition_time());
  job.observer->succeeded(job);
  std::string phases;
  for (const ipc::PhaseTime& phase : job.phases()) {
    phases += text(", {} {}", phase.name, format_duration(phase.duration_ns));
  }
  log::info("{} proved in {}{}", job.label(), format_duration(now - job.opened_at), phases);
  if (now > job.deadline) {
    log::warn("job {} missed its deadline by {}", job.id(), format_duration(now - job.deadline));
  }
  close(job, "ok", now);
}

void Jobs::release_segments(Lease& lease) {
  for (const SegmentIndex index : std::exchange(lease.segments, {})) pool_.release(index);
}

void Jobs::retire(Lease& lease) {
  release_segments(lease);
  written_.erase(lease.id);
  if (Job* job = open_job(lease.job)) {
    if (lease.state == State::requested) pool_.ledger().withdraw(job->rank, lease.id);
    if (lease.state != State::proving) --job->open_leases;
    job->active_at = context_.now();
    job->move(lease, Stage::client, "", job->active_at);
    job->leases.erase(lease.id);
    touched_.insert(job->id());
  }
  leases_.erase(LeaseId{lease.id});
}

void Jobs::fail_if(const std::function<bool(const Job&)>& matches, const Error& error) {
  std::vector<JobId> ids;
  for (const auto& [id, job] : jobs_) {
    if (matches(job)) ids.push_back(id);
  }
  for (const JobId id : ids) fail(id, error);
}

void Jobs::fail(JobId id, const Error& error, std::uint64_t request) {
  Job& job = jobs_.at(id);
  const Code code = error.code();
  if (code == Code::cancelled || code == Code::connection_lost || code == Code::draining) {
    log::info("{} ended: {}", job.label(), error.what());
  } else {
    context_.note_problem(job.label() + " failed", error, id);
  }
  job.observer->failed(job, error, request);
  close(job, std::string(name(code)), context_.now());
}

void Jobs::close(Job& job, const std::string& outcome, Nanoseconds now) {
  for (const LeaseId id : std::set(job.leases)) {
    Lease& lease = leases_.at(id);
    job.move(lease, Stage::client, "", now);
    const bool comes_back = lease.state == State::granted || lease.state == State::proving ||
                            (lease.state == State::writing && job.source->in_agent());
    if (!comes_back) retire(lease);
  }
  for (const Stage stage : {Stage::srs_load, Stage::reading}) job.set_in(stage, false, now);
  context_.status.totals.disk_wait_ns += job.stopwatch.spent(Stage::disk);
  ipc::queue::Job record = job.describe();
  record.ended_at_ns = now;
  record.outcome = outcome;
  record.spans = std::move(job.spans);
  context_.status.record(std::move(record));

  job.source->job_ended();
  --per_user_[job.client.peer.uid];
  turns_.close(job.rank, job.owner());
  const JobId id = job.id();
  jobs_.erase(id);
  proving_.close(id);
}

void Jobs::srs_changed(const SrsEntry& entry) {
  for (const Rank& rank : entry.demand) touched_.insert(rank.job);
}

void Jobs::tell_why_it_waits(Job& job) {
  job.set_in(Stage::srs_load, !job.entry().ready() && job.srs.wanted(), context_.now());

  // Each cause is named once: a job that streams partitions waits for the pool all the time.
  const Stage stage = job.stopwatch.stage();
  if (stage != Stage::srs_load && stage != Stage::segments && stage != Stage::reading) return;
  if (job.partitions() == 0) return;
  const std::string reason = JobReport(context_, *this, pool_, cache_).waits_for(job);
  const std::string kind = reason.substr(0, reason.find(':'));
  if (kind.empty() || std::exchange(job.told_reason, kind) == kind) return;
  job.observer->waiting(job, reason);
}

void Jobs::tick() {
  const Nanoseconds now = context_.now();
  const Config& config = context_.config;
  std::set<JobId> overdue;
  for (auto& [id, job] : jobs_) {
    if (job.source->in_agent()) continue;
    if (job.leases.empty() && job.srs.wanted() && now > job.active_at + config.stall_time) {
      job.srs.set_wanted(false);
      touched_.insert(id);
    }
    for (const LeaseId lease_id : job.leases) {
      const Lease& lease = leases_.at(lease_id);
      if (lease.state != State::writing && lease.state != State::written) continue;
      if (now > lease.since + config.lease_timeout) overdue.insert(id);
    }
  }
  for (const JobId id : overdue) {
    fail(id, Error(Code::limit_exceeded,
                   text("a lease was not ready to be proved within {}: write the witness sooner, "
                        "or raise lease_timeout",
                        write_time(config.lease_timeout))));
  }
}

}  // namespace sealant::agent
