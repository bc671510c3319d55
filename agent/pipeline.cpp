#include "agent/pipeline.h"

#include <algorithm>
#include <bit>

#include "agent/format.h"
#include "prover/field.h"

namespace sealant::agent {

Pipeline::Pipeline(Context& context, Workers& workers, SrsCache& cache, PinnedSegments& segments)
    : context_(context),
      workers_(workers),
      cache_(cache),
      segments_(segments),
      checkers_(context.loop, "check", std::clamp(std::thread::hardware_concurrency() / 2, 2U, 8U),
                ThreadPool::Reserve::for_posts),
      diagnosis_(context, workers, cache, *this) {
  workers.report_to(*this);
  context.device_obstacle = [this](LeaseId lease) {
    return work_.contains(lease) ? shortage(*work_.at(lease)).value_or("") : "";
  };
}

void Pipeline::require_device(const SrsFile& source, Priority priority) const {
  static_cast<void>(workers_.lanes_for(source, priority));
}

void Pipeline::enter(const Work& work, Stage stage) {
  handlers_.entered(work.lease, stage, "", context_.now());
}

void Pipeline::on_thread(const WorkPtr& work, Stage stage, ThreadPool& threads, Action step,
                         Action then) {
  if (ended_as_cancelled(work)) return;
  enter(*work, stage);
  threads.run(work->rank.priority, std::move(step),
              [this, work, then = std::move(then)](const MaybeError& failure) {
                if (ended_as_cancelled(work)) return;
                if (failure) {
                  end(work, failure);
                } else {
                  then();
                }
              });
}

void Pipeline::submit(Submission submission) {
  const auto earlier = jobs_[submission.rank.job].unwritten.extract(submission.written.partition);
  const WorkPtr work = earlier ? earlier.mapped() : std::make_shared<Work>();
  static_cast<Submission&>(*work) = std::move(submission);
  work->srs = work->entry->srs;
  work_[work->lease] = work;

  for (const SegmentIndex index : work->segments) work->memory.push_back(segments_.at(index));

  const auto parse = [this, work, densities = work->entry->densities] {
    context_.before(Stage::parse, work->rank.priority);
    std::vector<witness::Extent> extents;
    for (const auto& held : work->memory) {
      const ipc::Segment& segment = held->segment();
      if (work->from_client && segment.lent()) work->tries.witness_may_change = true;
      if (work->from_client && segment.lost_pages()) held->repin();
      extents.emplace_back(segment.memory().first(work->written.used_bytes[extents.size()]));
    }
    work->partition = std::make_shared<prover::Partition>(densities->make_partition(
        work->srs->sizes, witness::View(work->written.shape, std::move(extents))));
    work->partition->needs_b_g1 = !prover::operator==(work->written.r, {});
  };
  on_thread(work, Stage::parse, checkers_, parse, [this, work, is_new = earlier.empty()] {
    if (is_new) work->last_of_job = ++jobs_.at(work->rank.job).parsed == work->job_partitions;
    offer(work);
  });
}

void Pipeline::offer(const WorkPtr& work) {
  if (ended_as_cancelled(work)) return;
  if (work->memory.empty()) {
    work->srs.reset();
    work_.erase(work->lease);
    jobs_.at(work->rank.job).unwritten[work->written.partition] = work;
    handlers_.write_again(work->lease);
    return;
  }
  Dispatcher::Task task{work->lease, work->rank, work->srs->id};
  task.last_of_job = work->last_of_job || work->tried_lanes != 0;
  const MaybeError refused =
      attempt([&] { task.lanes = workers_.lanes_for(work->entry->source, work->rank.priority); });
  if (refused) {
    end(work, refused);
    return;
  }
  // Its own witnesses do not fill the pool. But several cards should begin their passes together.
  if (work->from_client || !std::has_single_bit(task.lanes)) {
    task.segments = static_cast<std::uint32_t>(work->segments.size());
  }
  const LaneSet untried = task.lanes & ~work->tried_lanes;
  if (untried != 0 && !workers_.shortage(untried, task.srs)) task.lanes = untried;
  work->lanes = task.lanes;
  enter(*work, Stage::queue);
  workers_.offer(task, {work->partition, work->srs});
}

std::optional<std::string> Pipeline::shortage(const Work& work) {
  if (work.lanes == 0 || !work.srs) return std::nullopt;
  return workers_.shortage(work.lanes, work.srs->id);
}

void Pipeline::found_no_memory(LeaseId lease) {
  const WorkPtr work = work_.at(lease);
  if (context_.now() > work->deadline) {
    attempt([&] { work->lanes = workers_.lanes_for(work->entry->source, work->rank.priority); });
    if (const auto cause = shortage(*work)) {
      end(work, Error(Code::out_of_memory,
                      text("it waited for GPU memory until its deadline. {}", *cause)));
      return;
    }
  }
  offer(work);
}

void Pipeline::entered(LeaseId lease, Stage stage, LaneIndex lane, Nanoseconds at) {
  handlers_.entered(lease, stage, stage >= Stage::bases ? workers_.id_of(lane) : "", at);
}

/// After a failed try it stays, for the diagnosis of the next.
void Pipeline::witness_read(LeaseId lease) {
  Work& work = *work_.at(lease);
  if (work.from_client || !work.failures.empty()) return;
  work.memory.clear();
  handlers_.witness_read(lease);
}

void Pipeline::dropped(LeaseId lease) { offer(WorkPtr(work_.at(lease))); }

void Pipeline::preempted() { ++context_.status.totals.preemptions; }

void Pipeline::finished(LeaseId lease, Origin origin, const prover::QuerySums& sums) {
  const WorkPtr work = work_.at(lease);
  const auto valid = std::make_shared<bool>();
  const auto verify = [=, this] {
    context_.before(Stage::verify, work->rank.priority);
    const prover::VerifyingKey& key = work->srs->vk;
    work->proof = prover::assemble(key, sums, work->written.r, work->written.s);
    if (const auto& t = work->written.t) work->proof = prover::rescale(work->proof, *t);
    *valid = prover::verify(key, work->proof, std::span(work->partition->inputs).subspan(1));
  };
  on_thread(work, Stage::verify, checkers_, verify, [=, this] {
    if (*valid) {
      accept(work, origin);
    } else {
      ++context_.status.totals.failed_checks;
      diagnosis_.try_failed(work, {TryFailure::wrong_proof, origin, sums});
    }
  });
}

void Pipeline::accept(const WorkPtr& work, Origin origin) {
  workers_.credit(origin);
  cache_.note_proof(*work->entry);
  diagnosis_.settle(*work);
  end(work, std::nullopt);
}

void Pipeline::failed(LeaseId lease, Origin origin, const Error& error) {
  diagnosis_.try_failed(WorkPtr(work_.at(lease)), {TryFailure::partition_error, origin, {}, error});
}

void Pipeline::broke(const std::vector<LeaseId>& leases, Origin origin, const Error& error) {
  std::vector<WorkPtr> in_hand;
  in_hand.reserve(leases.size());
  for (const LeaseId lease : leases) in_hand.push_back(work_.at(lease));
  diagnosis_.backend_broke(in_hand, origin, error);
}

void Pipeline::close(JobId job) {
  if (jobs_.erase(job) == 0) return;
  for (const LeaseId lease : workers_.cancel(job)) dropped(lease);
}

bool Pipeline::ended_as_cancelled(const WorkPtr& work) {
  if (jobs_.contains(work->rank.job)) return false;
  end(work, Error(Code::cancelled, "its job has ended"));
  return true;
}

void Pipeline::end(const WorkPtr& work, const MaybeError& outcome) {
  work->memory.clear();
  work->srs.reset();
  work_.erase(work->lease);
  handlers_.ended(work->lease, outcome, work->proof);
}

}  // namespace sealant::agent
