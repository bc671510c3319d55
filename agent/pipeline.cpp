#include "agent/pipeline.h"

#include <algorithm>

#include "agent/srs/scan.h"
#include "agent/system/log.h"

namespace sealant::agent {
namespace {

constexpr const char* kTwoWrongProofs =
    "two tries on one witness gave two different, invalid proofs";

bool same_sums(const prover::QuerySums& x, const prover::QuerySums& y) {
  return blst_p1_is_equal(&x.a, &y.a) && blst_p1_is_equal(&x.b_g1, &y.b_g1) &&
         blst_p2_is_equal(&x.b_g2, &y.b_g2) && blst_p1_is_equal(&x.h_and_l, &y.h_and_l);
}

}  // namespace

Pipeline::Pipeline(Context& context, Workers& workers, SrsCache& cache, PinnedSegments& segments)
    : context_(context),
      workers_(workers),
      cache_(cache),
      segments_(segments),
      checkers_(context.loop, "check", std::clamp(std::thread::hardware_concurrency() / 2, 2U, 8U),
                ThreadPool::Reserve::for_posts),
      diagnosers_(context.loop, "diagnose", 1, ThreadPool::Reserve::for_posts) {
  workers.start(*this);
}

void Pipeline::require_device(const SrsFile& source, Priority priority) const {
  static_cast<void>(workers_.lanes_for(source, priority));
}

void Pipeline::on_thread(const WorkPtr& work, Stage stage, ThreadPool& threads, Action step,
                         Action then) {
  if (ended_as_cancelled(work)) return;
  handlers_.entered(work->lease, stage, "", context_.now());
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
  const auto work = std::make_shared<Work>(Work{std::move(submission)});
  work->srs = work->entry->srs;
  work_[work->lease] = work;
  parsed_.try_emplace(work->rank.job);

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
  };
  on_thread(work, Stage::parse, checkers_, parse, [this, work] {
    work->last_of_job = ++parsed_.at(work->rank.job) == work->job_partitions;
    offer(work);
  });
}

void Pipeline::offer(const WorkPtr& work) {
  if (ended_as_cancelled(work)) return;
  Dispatcher::Task task{work->lease, work->rank, work->srs->id};
  task.segments = static_cast<std::uint32_t>(work->segments.size());
  task.last_of_job = work->last_of_job || !work->failures.empty();
  const MaybeError refused = attempt([&] {
    std::optional<LaneIndex> avoided;
    if (!work->failures.empty()) avoided = work->failures.front().origin.lane;
    task.lanes = workers_.lanes_for(work->entry->source, work->rank.priority, avoided);
  });
  if (refused) {
    end(work, refused);
    return;
  }
  handlers_.entered(work->lease, Stage::queue, "", context_.now());
  workers_.offer(task, {work->partition, work->srs});
}

void Pipeline::entered(LeaseId lease, Stage stage, LaneIndex lane, Nanoseconds at) {
  handlers_.entered(lease, stage, stage >= Stage::bases ? workers_.id_of(lane) : "", at);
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
    *valid = prover::verify(key, work->proof, std::span(work->partition->inputs).subspan(1));
  };
  on_thread(work, Stage::verify, checkers_, verify, [=, this] {
    if (*valid) {
      accept(work, origin);
    } else {
      ++context_.status.totals.failed_checks;
      diagnose(work, {TryFailure::wrong_proof, origin, sums});
    }
  });
}

void Pipeline::accept(const WorkPtr& work, Origin origin) {
  workers_.credit(origin);
  cache_.note_proof(*work->entry);
  if (work->failed_when_prepared && !work->srs->prepared) cache_.reject_prepared(*work->entry);
  end(work, std::nullopt);
  if (!work->failures.empty() && first_device_at_fault(work->tries)) {
    blame(work->failures.front().origin,
          "it gave a wrong result for a witness that was then proved");
  }
}

void Pipeline::failed(LeaseId lease, Origin origin, const Error& error) {
  diagnose(WorkPtr(work_.at(lease)), {TryFailure::partition_error, origin, {}, error});
}

void Pipeline::broke(const std::vector<LeaseId>& leases, Origin origin, const Error& error) {
  workers_.distrust(origin);
  if (error.code() == Code::device_failed) {
    blame(origin, error.what());
  } else {
    context_.note_problem(workers_.id_of(origin.lane), error);
  }
  if (context_.fatal) return;  // Clients resubmit to the next process.
  for (const LeaseId lease : leases) {
    diagnose(WorkPtr(work_.at(lease)), {TryFailure::backend_error, origin, {}, error});
  }
}

/// The witness is the likeliest culprit, and the host can tell. Only then is anything else asked.
void Pipeline::diagnose(const WorkPtr& work, const Failure& failure) {
  const auto examine = [=] {
    if (failure.kind == TryFailure::backend_error) return;
    for (const auto& held : work->memory) {
      if (work->from_client && held->segment().lost_pages()) work->tries.witness_may_change = true;
      held->repin();
    }
    if (const MaybeError fault = prover::find_witness_fault(*work->partition)) throw Error(*fault);
  };
  on_thread(work, Stage::verify, diagnosers_, examine, [=, this] {
    FailedTries& tries = work->tries;
    if (work->failures.empty()) {
      tries.first = failure.kind;
    } else {
      tries.second = failure.kind;
      tries.same_sums = same_sums(work->failures.front().sums, failure.sums);
    }
    work->failures.push_back(failure);
    follow(work);
  });
}

void Pipeline::follow(const WorkPtr& work) {
  const Failure& last = work->failures.back();
  work->tries.digest_differs = work->entry->digest.state == Digest::State::differs;
  work->tries.prepared = work->srs->prepared;
  const NextStep step = after_failed_try(work->tries);
  if (step == NextStep::try_again) {
    log::warn("job {}: a partition failed on {} and is tried again: {}", work->rank.job,
              workers_.id_of(last.origin.lane),
              last.error ? last.error->what() : "its proof did not pass the check");
    ++context_.status.totals.retries;
    workers_.distrust(last.origin);
    offer(work);
    return;
  }
  if (step == NextStep::use_original_bases) {
    start_over_with_original_bases(work);
    return;
  }
  if (step == NextStep::scan_srs) {
    scan_srs(work);
    return;
  }

  const Error error = explain(*work, step);
  const bool still_loaded = work->entry->srs == work->srs;
  if (step == NextStep::fault_device) {
    workers_.distrust(last.origin);
    blame(last.origin, kTwoWrongProofs);
  }
  end(work, error);
  if (step == NextStep::reload_srs && still_loaded) cache_.discard(*work->entry, error);
}

void Pipeline::start_over_with_original_bases(const WorkPtr& work) {
  log::warn(
      "job {}: a partition failed twice with the prepared bases of {}, and is tried with the "
      "file's own",
      work->rank.job, work->entry->source.name);
  ++context_.status.totals.retries;
  // Two different wrong results point to the device or the witness.
  work->failed_when_prepared = work->tries.same_sums && !work->tries.witness_may_change;
  work->tries = {.witness_may_change = work->tries.witness_may_change};
  work->failures.clear();
  work->srs.reset();
  handlers_.entered(work->lease, Stage::queue, "", context_.now());
  cache_.use_original_bases(*work->entry, [this, work](const MaybeError& failure) {
    if (failure) {
      end(work, failure);
      return;
    }
    work->srs = work->entry->srs;
    work->last_of_job = true;
    offer(work);
  });
}

void Pipeline::scan_srs(const WorkPtr& work) {
  const auto scan = [work, allowed = cache_.allow_scan(*work->entry)] {
    if (allowed) work->damage = find_damaged_point(*work->srs).value_or("");
    work->tries.srs_damaged = !work->damage.empty();
  };
  on_thread(work, Stage::verify, diagnosers_, scan, [this, work] { follow(work); });
}

Error Pipeline::explain(const Work& work, NextStep step) const {
  const SrsEntry& entry = *work.entry;
  switch (step) {
    case NextStep::report_error:
      return *work.failures.back().error;
    case NextStep::reload_srs:
      return {Code::srs_corrupt,
              text("{} of {} changed in the host's memory after it was loaded. It is loaded anew "
                   "for the next job: test this machine's RAM",
                   work.damage, entry.source.name)};
    case NextStep::fault_srs_file:
      return {Code::srs_corrupt, "the proof failed its check, and " + entry.digest.problem};
    case NextStep::fault_client:
      return {Code::witness_malformed,
              "the witness changed while it was being proved: unmap a lease's segments before "
              "submitting it"};
    case NextStep::fault_device:
      return {Code::device_failed,
              text("{} (on {}, then on {}): the device computes wrongly. Check its cooling, clocks "
                   "and memory",
                   kTwoWrongProofs, workers_.id_of(work.failures.front().origin.lane),
                   workers_.id_of(work.failures.back().origin.lane))};
    default:
      break;
  }
  const char* const facts = "every row holds, yet the proof failed its check on both tries";
  if (entry.proofs != 0) {
    return {Code::proof_check_failed,
            text("{}. {} has given {} valid proofs, so this witness is not one of its circuit: "
                 "its inputs and aux values do not give its rows",
                 facts, entry.source.name, entry.proofs)};
  }
  return {Code::proof_check_failed,
          text("{}. {} has given no valid proof yet: it is damaged or for another circuit, or the "
               "witness's values do not give its rows. Run `sealant params check` on it",
               facts, entry.source.name)};
}

void Pipeline::blame(Origin origin, const std::string& cause) {
  for (const LeaseId lease : workers_.blame(origin, cause)) dropped(lease);
}

void Pipeline::close(JobId job) {
  if (parsed_.erase(job) == 0) return;
  for (const LeaseId lease : workers_.cancel(job)) dropped(lease);
}

bool Pipeline::ended_as_cancelled(const WorkPtr& work) {
  if (parsed_.contains(work->rank.job)) return false;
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
