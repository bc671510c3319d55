// The part of Jobs that moves waiting work along, and says what it waits for.
#include <algorithm>

#include "agent/format.h"
#include "agent/jobs.h"
#include "ipc/text.h"

namespace sealant::agent {

void Jobs::srs_changed(const SrsEntry& entry) {
  for (const Rank& rank : entry.demand) touched_.insert(rank.job);
}

void Jobs::advance() {
  const Nanoseconds now = ipc::monotonic_ns();
  cache_.plan(pool_.bytes());
  for (auto& [id, request] : std::exchange(written_, {})) {
    Lease& lease = leases_.at(id);
    if (lease.entry->usable()) {
      prove(jobs_.at(lease.job), lease, request);
    } else {
      written_.emplace(id, std::move(request));
    }
  }
  const std::uint64_t budget = context_.host.budget_bytes;
  pool_.serve(
      now, budget - std::min(budget, pool_.bytes() + cache_.bytes()),
      [this](SrsId id) { return cache_.entries().at(id)->usable(); },
      [this](LeaseId id) {
        Lease& lease = leases_.at(id);
        lease.state = Lease::State::granted;
        lease.hold_srs();
      },
      std::bind_front(&Jobs::lend, this));
  for (const JobId id : std::exchange(touched_, {})) {
    if (Job* job = find(id)) refresh(*job, now);
  }
}

void Jobs::refresh(Job& job, Nanoseconds now) {
  job.wait_for_srs(!job.entry->usable() && job.entry->demand.contains(job.rank), now);

  // The pool is named once a job: a client that streams partitions waits for it all the time.
  const Stage stage = job.stopwatch.stage();
  if (stage != Stage::srs_load && stage != Stage::segments) return;
  const std::string reason = waits_for(job);
  const std::string kind = reason.substr(0, reason.find(':'));
  if (kind.empty() || std::exchange(job.told_reason, kind) == kind) return;
  connections_.send({job.client.connection}, ipc::Waiting{job.id(), reason});
}

std::string Jobs::waits_for(const Job& job) const {
  switch (job.stopwatch.stage()) {
    case Stage::client:
      return "its client, to ask for segments";
    case Stage::write:
      return "its client, to write the witness";
    case Stage::srs_load:
      return cache_.obstacle(*job.entry);
    case Stage::segments: {
      const Lease& first = leases_.at(*job.leases.begin());
      if (first.state != Lease::State::requested) return "new segments to be made";
      return text("segments: it needs {}, and {} of {} are free, with {} kept for WinningPoSt",
                  first.wanted, pool_.ledger().count(PoolLedger::State::free),
                  context_.host.segments, context_.host.reserved_segments);
    }
    case Stage::queue:
      return "a device";
    case Stage::paused:
      return "a WinningPoSt on its device";
    default:
      return {};
  }
}

void Jobs::tick() {
  const Nanoseconds now = ipc::monotonic_ns();
  const Config& config = context_.config;
  for (auto& [id, job] : jobs_) {
    if (job.leases.empty() && now > job.active_at + config.stall_time &&
        job.entry->demand.erase(job.rank) != 0) {
      touched_.insert(id);
    }
  }

  std::set<JobId> overdue;
  for (auto& [id, lease] : leases_) {
    if (lease.state != Lease::State::writing && lease.state != Lease::State::written) continue;
    // A stalled client must not keep in memory an SRS whose room more urgent work waits for.
    if (now > lease.since + config.stall_time) lease.let_go_of_srs(now);
    if (now > lease.since + config.lease_timeout) overdue.insert(lease.job);
  }
  if (overdue.empty()) return;
  fail_if(
      [&](const Job& job) { return overdue.contains(job.id()); },
      Error(Code::limit_exceeded,
            text("a lease was not ready to be proved within {}: write the witness sooner, or raise "
                 "lease_timeout",
                 write_time(config.lease_timeout))));
}

void Jobs::describe(ipc::queue::Snapshot& snapshot) const {
  std::vector<const Job*> ranked;
  ranked.reserve(jobs_.size());
  for (const auto& [id, job] : jobs_) ranked.push_back(&job);
  std::ranges::sort(ranked, {}, &Job::rank);
  snapshot.jobs.clear();
  Nanoseconds backlog = 0;
  for (const Job* job : ranked) {
    ipc::queue::Job& shown = snapshot.jobs.emplace_back(job->describe());
    shown.waits_for = waits_for(*job);
    const Nanoseconds own = job->partition_time() * (job->partitions() - job->proved);
    if (own != 0) shown.remaining_ns = backlog + own;
    if (!job->leases.empty()) backlog += own;
  }

  constexpr std::array kStateNames = {"absent", "free", "writing", "proving", "draining"};
  snapshot.segments.clear();
  SegmentIndex next = 0;
  for (const PoolLedger::Slot& slot : pool_.ledger().slots()) {
    const SegmentIndex index = next++;
    if (slot.state == PoolLedger::State::absent) continue;
    ipc::queue::Segment& shown = snapshot.segments.emplace_back(ipc::queue::Segment{
        index, kStateNames.at(static_cast<std::size_t>(slot.state)), slot.lease, slot.rank.job});
    if (slot.uid) shown.uid = *slot.uid;
    const auto found = leases_.find(slot.lease);
    if (found == leases_.end()) continue;
    const Lease& lease = found->second;
    shown.pid = lease.pid;
    const std::size_t place = std::ranges::find(lease.segments, index) - lease.segments.begin();
    if (place < lease.used_bytes.size()) shown.used_bytes = lease.used_bytes[place];
  }
}

}  // namespace sealant::agent
