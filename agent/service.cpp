#include "agent/service.h"

#include <algorithm>
#include <filesystem>

#include "agent/format.h"
#include "agent/jobs/report.h"
#include "agent/srs/report.h"
#include "agent/system/host.h"
#include "io/base/text.h"
#include "io/host.h"
#include "io/service/log.h"

namespace sealant::agent {
namespace {

constexpr Nanoseconds kGpuHangTimeout = 60 * kSecond;

OpenJobs classes_of(const Jobs& jobs) {
  OpenJobs open;
  for (const auto& [id, job] : jobs.all()) {
    open.seal |= job.rank.priority == Priority::bulk;
    open.window_post |= job.rank.priority == Priority::window_post;
    open.winning_post |= job.rank.priority == Priority::winning_post;
  }
  return open;
}

}  // namespace

Service::Service(Context& context, const std::vector<WorkerPlan>& workers)
    : context_(context),
      workers_(context, workers),
      segments_(context),
      pool_(context, segments_),
      trust_(context, [this](const Verdict& verdict) { cache_.follow(verdict); }),
      disk_(context, trust_),
      cache_(context, disk_,
             {[this](const SrsEntry& entry) {
                if (entry.state == LoadState::loaded) trust_.note_use(entry.source);
                jobs_.srs_changed(entry);
              },
              [this](const SrsEntry& entry, const Error& error, bool unreadable) {
                if (unreadable) survey_.note_failed_load(entry.source, error);
                preloads_.fail(entry, error);
                jobs_.fail_if([&](const Job& job) { return job.entry().id == entry.id; }, error);
              },
              [this](const SrsEntry& entry) { auto_prepare_.note_job(entry); }}),
      budget_(context, pool_, cache_),
      pipeline_(context, workers_, cache_, segments_),
      jobs_(context, pool_, cache_, pipeline_),
      vanilla_(context, jobs_, segments_, budget_),
      opener_(context, trust_, ThreadPool::Reserve::for_posts),
      files_(context, opener_, cache_),
      survey_(context, trust_, cache_, std::bind_front(&Service::require_room, this),
              [this](const SrsFile& source) {
                if (source.circuit->kind == filecoin::Kind::winning) preloads_.keep(source);
                auto_prepare_.note_found(source);
              }),
      preloads_(context, opener_, cache_, workers_),
      preparation_(context, cache_, budget_,
                   std::bind_front(&AutoPrepare::note_end, &auto_prepare_)),
      auto_prepare_(context, preparation_),
      requests_(context, {jobs_, vanilla_, pool_, segments_, trust_, files_, cache_, preloads_,
                          preparation_}) {
  measure_memory();
}

void Service::apply_config() {
  workers_.reinstate();
  trust_.apply_config();
  survey_.apply_config();
  preloads_.apply_config();
  auto_prepare_.apply_config();
}

void Service::require_room(const SrsFile& source, Priority priority, std::uint64_t segments) const {
  pipeline_.require_device(source, priority);
  pool_.require_room("a partition of " + source.name, segments, priority, true);
}

void Service::fail_all_jobs(const Error& error) {
  jobs_.fail_if([](const Job&) { return true; }, error);
}

void Service::advance() {
  std::vector<MemoryUser*> users = vanilla_.memory_users();
  if (preparation_.active()) {
    users.push_back(&preparation_);
    preparation_.yield_to(classes_of(jobs_));
  }
  budget_.advance(users);
  jobs_.advance();
  preloads_.advance();
  requests_.advance();
}

void Service::tick(Nanoseconds elapsed) {
  requests_.connections().tick();
  jobs_.tick();
  files_.tick();
  survey_.tick();
  auto_prepare_.tick();
  measure_memory();
  Nanoseconds limit = context_.config.hang_timeout;
  if (limit == 0) limit = context_.status.backend == "cpu" ? kNever : kGpuHangTimeout;
  if (const auto hung = workers_.find_hung(elapsed, limit)) {
    context_.note_problem("a device hangs",
                          Error(Code::device_lost, text("{} has made no progress for {}", *hung,
                                                        format_duration(limit))));
  }
}

void Service::measure_memory() {
  const io::ResidentMemory own = io::resident_memory();
  budget_.measure(read_host_facts(), own.bytes, own.huge_bytes);
}

bool Service::polling() const {
  const PoolLedger& ledger = pool_.ledger();
  const bool awaits_segments =
      ledger.has_requests() && ledger.count(PoolLedger::State::lingering) != 0;
  return awaits_segments || pool_.needed_bytes() > pool_.bytes() || budget_.shifting() ||
         preloads_.polling();
}

void Service::describe() {
  ipc::queue::Snapshot& status = context_.status;
  const JobReport report(context_, jobs_, pool_, cache_);
  status.devices = workers_.describe();
  status.jobs = report.jobs();
  status.segments = report.segments();
  status.srs = agent::describe(cache_);
  status.circuits = survey_.describe();
  status.preparation = preparation_.describe();
  status.unprepared = auto_prepare_.describe();
  std::error_code ignored;
  status.params_dir = std::filesystem::absolute(context_.config.params_dir, ignored);
  status.totals.dropped_log_lines = log::dropped_lines();

  ipc::queue::Memory& memory = status.memory;
  const io::ResidentMemory resident = io::resident_memory();
  memory.budget_bytes = budget_.budget_bytes();
  memory.usual_pool_bytes = context_.host.pool_bytes();
  memory.srs_bytes = cache_.bytes();
  memory.vanilla_bytes = vanilla_.bytes();
  memory.preparing_bytes = preparation_.bytes();
  memory.segment_bytes = context_.host.segment_bytes;
  memory.pool_bytes = pool_.bytes();
  memory.pool_used_bytes =
      pool_.bytes() - (pool_.ledger().count(PoolLedger::State::free) * memory.segment_bytes);
  memory.resident_bytes = resident.bytes;
  memory.peak_resident_bytes = std::max(memory.peak_resident_bytes, resident.peak_bytes);
}

}  // namespace sealant::agent
