#include "agent/job.h"

#include <utility>

#include "agent/format.h"

namespace sealant::agent {
namespace {

constexpr std::size_t kMaxSpans = 4096;

const char* track_of(Stage stage) {
  if (stage == Stage::write) return "client";
  return stage == Stage::parse || stage == Stage::verify ? "verify" : "queue";
}

}  // namespace

void Lease::hold_srs() {
  if (!std::exchange(holds_srs, true)) ++entry->leases;
}

void Lease::let_go_of_srs(Nanoseconds now) {
  if (!std::exchange(holds_srs, false)) return;
  --entry->leases;
  entry->last_used = now;
}

std::string Job::owner() const {
  return text("{} {} {}", client.peer.uid, client.peer.pid, client.name);
}

void Job::add_span(Stage stage, const std::string& device, std::int32_t partition, Nanoseconds from,
                   Nanoseconds to) {
  if (stage == Stage::client || to <= from || spans.size() >= kMaxSpans) return;
  spans.push_back({std::string(name(stage)), device.empty() ? track_of(stage) : device, partition,
                   from, to - from});
}

void Job::move(Lease& lease, Stage stage, const std::string& device, Nanoseconds at) {
  if (stage == lease.stage && device == lease.device) return;
  add_span(lease.stage, lease.device, lease.partition, lease.since, at);
  stopwatch.move(lease.stage, stage, at);
  lease.stage = stage;
  lease.device = device;
  lease.since = std::max(lease.since, at);
}

void Job::wait_for_srs(bool waiting, Nanoseconds at) {
  if (waiting == (srs_wait_since != kNever)) return;
  if (waiting) {
    stopwatch.move(Stage::client, Stage::srs_load, at);
  } else {
    stopwatch.move(Stage::srs_load, Stage::client, at);
    add_span(Stage::srs_load, "", -1, srs_wait_since, at);
  }
  srs_wait_since = waiting ? at : kNever;
}

Nanoseconds Job::partition_time() const {
  if (proved == 0) return entry->partition_time;
  Nanoseconds on_devices = 0;
  for (auto i = static_cast<std::size_t>(Stage::upload); i < kStageCount; ++i) {
    on_devices += stopwatch.spent(static_cast<Stage>(i));
  }
  return on_devices / proved;
}

std::vector<ipc::PhaseTime> Job::phases() const {
  using enum Stage;
  std::vector<ipc::PhaseTime> times;
  for (const Stage stage : {srs_load, segments, write, parse, queue, bases, upload, witness_msm,
                            ntt, h_msm, bit_sums, paused, verify, Stage::client}) {
    if (const Nanoseconds spent = stopwatch.spent(stage); spent != 0) {
      times.push_back({std::string(name(stage)), spent});
    }
  }
  return times;
}

ipc::queue::Job Job::describe() const {
  ipc::queue::Job job;
  job.id = id();
  job.client = client.name;
  job.pid = client.peer.pid;
  job.uid = client.peer.uid;
  job.priority = ipc::name(rank.priority);
  job.srs = entry->source.name;
  job.partitions = partitions();
  job.partitions_done = proved;
  job.phase = name(stopwatch.stage());
  job.opened_at_ns = opened_at;
  job.deadline_at_ns = deadline == kNever ? 0 : deadline;
  return job;
}

}  // namespace sealant::agent
