#include "ipc/queue/snapshot.h"

#include <algorithm>
#include <iterator>

namespace sealant::ipc::queue {
namespace {

constexpr std::size_t kRecentJobs = 64;
constexpr std::size_t kRecentSpans = 4096;
constexpr std::size_t kRecentErrors = 16;

}  // namespace

std::string Preparation::words() const {
  return circuit + " is being prepared: " + std::to_string(thousandths_done / 10) + "%" +
         (waits_for.empty() ? "" : ", waits for " + waits_for);
}

void Histogram::observe(std::uint64_t duration_ns) {
  counts.resize(std::size(kBucketSeconds) + 1);
  const double seconds = static_cast<double>(duration_ns) / 1e9;
  ++counts[std::ranges::lower_bound(kBucketSeconds, seconds) - std::begin(kBucketSeconds)];
  sum_ns += duration_ns;
}

void Snapshot::record(Job ended) {
  ++totals.jobs[ended.priority][ended.outcome];
  if (ended.deadline_at_ns != 0 && ended.ended_at_ns > ended.deadline_at_ns) {
    ++totals.missed_deadlines;
  }
  if (ended.outcome == "ok") {
    totals.job_time[ended.priority].observe(ended.ended_at_ns - ended.opened_at_ns);
    std::map<std::string, std::uint64_t> phase_ns;
    for (const Span& span : ended.spans) phase_ns[span.phase] += span.duration_ns;
    for (const auto& [phase, ns] : phase_ns) totals.phase_time[ended.priority][phase].observe(ns);
  }
  if (ended.spans.size() > kRecentSpans) ended.spans.resize(kRecentSpans);
  recent_jobs.push_back(std::move(ended));
  std::size_t spans = 0;
  for (const Job& job : recent_jobs) spans += job.spans.size();
  while (recent_jobs.size() > kRecentJobs || spans > kRecentSpans) {
    spans -= recent_jobs.front().spans.size();
    recent_jobs.erase(recent_jobs.begin());
  }
}

void Snapshot::record(Problem problem) {
  recent_errors.push_back(std::move(problem));
  if (recent_errors.size() > kRecentErrors) recent_errors.erase(recent_errors.begin());
}

}  // namespace sealant::ipc::queue
