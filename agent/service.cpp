#include "agent/service.h"

#include <algorithm>

#include "agent/jobs/report.h"
#include "agent/system/host.h"
#include "agent/system/log.h"
#include "io/base/text.h"

namespace sealant::agent {
namespace {

constexpr Nanoseconds kGpuHangTimeout = 60 * kSecond;
constexpr Nanoseconds kMeasurementInterval = 2 * kSecond;

}  // namespace

Service::Service(Context& context, const std::vector<WorkerPlan>& workers)
    : context_(context),
      workers_(context, workers),
      segments_(context),
      pool_(context, segments_),
      disk_(context),
      cache_(context, disk_,
             {[this](const SrsEntry& entry) { jobs_.srs_changed(entry); },
              [this](const SrsEntry& entry, const Error& error) {
                jobs_.fail_if([&](const Job& job) { return job.entry().id == entry.id; }, error);
              },
              std::bind_front(&Workers::prepare, &workers_)}),
      pipeline_(context, workers_, cache_, segments_),
      jobs_(context, pool_, cache_, pipeline_),
      vanilla_(context, jobs_, segments_),
      preloads_(context, cache_, workers_,
                [this](const SrsFile& source) {
                  if (source.circuit) vanilla_.prepare(*source.circuit);
                }),
      preparation_(context, cache_),
      requests_(context, {jobs_, vanilla_, pool_, segments_, cache_, preloads_, preparation_}) {}

void Service::apply_config() {
  workers_.reinstate();
  cache_.check_digests();
  preloads_.apply_config();
}

void Service::fail_all_jobs(const Error& error) {
  jobs_.fail_if([](const Job&) { return true; }, error);
}

void Service::advance() {
  std::vector<MemoryUser*> users = vanilla_.memory_users();
  if (preparation_.active()) {
    users.push_back(&preparation_);
    preparation_.pause(std::ranges::any_of(
        jobs_.all(), [](const auto& each) { return each.second.rank.priority != Priority::bulk; }));
  }
  cache_.plan(pool_.bytes(), users);
  jobs_.advance(vanilla_.bytes() + preparation_.held_bytes());
  preloads_.advance();
  requests_.advance();
}

void Service::tick(Nanoseconds elapsed) {
  requests_.connections().tick();
  jobs_.tick();
  if (context_.config.host_memory == 0) follow_free_memory();
  Nanoseconds limit = context_.config.hang_timeout;
  if (limit == 0) limit = context_.status.backend == "cpu" ? kNever : kGpuHangTimeout;
  if (const auto hung = workers_.find_hung(elapsed, limit)) {
    context_.note_problem("a device hangs",
                          Error(Code::device_lost, text("{} has made no progress for {}", *hung,
                                                        format_duration(limit))));
  }
}

void Service::follow_free_memory() {
  if (context_.now() < next_measurement_) return;
  next_measurement_ = context_.now() + kMeasurementInterval;
  const ResidentMemory own = resident_memory();
  context_.budget_now = budget_now(read_host_facts(), own.bytes, own.huge_bytes);
  context_.host.budget_bytes = std::max(context_.host.budget_bytes, context_.budget_now);
}

bool Service::polling() const {
  return pool_.ledger().has_requests() && pool_.ledger().count(PoolLedger::State::draining) != 0;
}

void Service::describe() {
  ipc::queue::Snapshot& status = context_.status;
  const JobReport report(context_, jobs_, pool_, cache_);
  status.devices = workers_.describe();
  status.jobs = report.jobs();
  status.segments = report.segments();
  status.srs = cache_.describe();
  status.preparation = preparation_.describe();
  status.totals.dropped_log_lines = log::dropped_lines();

  ipc::queue::Memory& memory = status.memory;
  const ResidentMemory resident = resident_memory();
  memory.budget_bytes = context_.host.budget_bytes;
  memory.srs_bytes = cache_.bytes();
  memory.vanilla_bytes = vanilla_.bytes();
  memory.segment_bytes = context_.host.segment_bytes;
  memory.pool_bytes = pool_.bytes();
  memory.pool_used_bytes =
      pool_.bytes() - (pool_.ledger().count(PoolLedger::State::free) * memory.segment_bytes);
  memory.resident_bytes = resident.bytes;
  memory.peak_resident_bytes = std::max(memory.peak_resident_bytes, resident.peak_bytes);
}

}  // namespace sealant::agent
