#include "agent/pipeline.h"

#include <algorithm>

#include "agent/srs/scan.h"
#include "agent/system/log.h"

namespace sealant::agent {
namespace {

/// A scan reads the whole SRS, and any client can ask for one with a wrong witness.
constexpr Nanoseconds kScanInterval = 60 * kSecond;

bool same_sums(const prover::QuerySums& x, const prover::QuerySums& y) {
  return blst_p1_is_equal(&x.a, &y.a) && blst_p1_is_equal(&x.b_g1, &y.b_g1) &&
         blst_p2_is_equal(&x.b_g2, &y.b_g2) && blst_p1_is_equal(&x.h_and_l, &y.h_and_l);
}

}  // namespace

Pipeline::Pipeline(Context& context, Workers& workers, SrsCache& cache, Handlers handlers)
    : context_(context),
      workers_(workers),
      cache_(cache),
      handlers_(std::move(handlers)),
      checkers_(context.loop, "check", std::clamp(std::thread::hardware_concurrency() / 2, 2U, 8U)),
      urgent_checkers_(context.loop, "check urgent", 1),
      doctors_(context.loop, "diagnose", 2) {
  workers.start(*this);
}

Crew& Pipeline::checkers_for(const Work& work) {
  return work.rank.priority == Priority::winning_post ? urgent_checkers_ : checkers_;
}

void Pipeline::on_crew(const WorkPtr& work, Stage stage, Crew& crew, Action step, Action then) {
  if (ended_as_cancelled(work)) return;
  handlers_.entered(work->lease, stage, "", ipc::monotonic_ns());
  crew.run(work->rank.priority, std::move(step),
           [this, work, then = std::move(then)](const Outcome& failure) {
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

  const auto parse = [work, densities = work->entry->densities] {
    for (const auto& held : work->segments) {
      work->still_lent = work->still_lent || held->segment().lent();
      if (held->segment().has_holes()) held->repin();
    }
    work->partition = std::make_shared<prover::Partition>(
        densities->make_partition(work->srs->sizes, witness::View(work->shape, work->extents)));
  };
  on_crew(work, Stage::parse, checkers_for(*work), parse, [this, work] {
    work->last_of_job = ++parsed_.at(work->rank.job) == work->job_partitions;
    offer(work);
  });
}

void Pipeline::offer(const WorkPtr& work) {
  if (ended_as_cancelled(work)) return;
  Dispatcher::Task task{work->lease, work->rank, work->srs->id};
  task.segments = static_cast<std::uint32_t>(work->segments.size());
  task.last_of_job = work->last_of_job || work->first_failure;
  const Outcome refused = attempt([&] {
    std::optional<LaneIndex> avoided;
    if (work->first_failure) avoided = work->first_failure->origin.lane;
    task.lanes = workers_.lanes_for(work->entry->source, work->rank.priority, avoided);
  });
  if (refused) {
    end(work, refused);
    return;
  }
  handlers_.entered(work->lease, Stage::queue, "", ipc::monotonic_ns());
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
  const auto verify = [=] {
    const prover::VerifyingKey& key = work->srs->vk;
    work->proof = prover::assemble(key, sums, work->r, work->s);
    *valid = prover::verify(key, work->proof, std::span(work->partition->inputs).subspan(1));
  };
  on_crew(work, Stage::verify, checkers_for(*work), verify, [=, this] {
    if (*valid) {
      accept(work, origin);
    } else {
      ++context_.status.totals.failed_checks;
      diagnose(work, {origin, sums});
    }
  });
}

void Pipeline::accept(const WorkPtr& work, Origin origin) {
  workers_.credit(origin);
  ++work->entry->proofs;
  const std::optional<Failure> first = work->still_lent ? std::nullopt : work->first_failure;
  end(work, std::nullopt);
  if (first && !first->thrown) {
    blame(first->origin, "it gave a wrong result for a witness that was then proved");
  }
}

void Pipeline::failed(LeaseId lease, Origin origin, const Error& error) {
  diagnose(WorkPtr(work_.at(lease)), {origin, std::nullopt, error});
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
    diagnose(WorkPtr(work_.at(lease)), {origin, std::nullopt, error, true});
  }
}

/// The witness is the likeliest culprit, and the host can tell. If it looks sound, the second try
/// gets fresh pins, fresh bases and, where there is one, another device.
void Pipeline::diagnose(const WorkPtr& work, const Failure& failure) {
  const auto examine = [=] {
    if (failure.thrown) return;
    for (const auto& held : work->segments) held->repin();
    if (const Outcome fault = prover::find_witness_fault(*work->partition)) throw Error(*fault);
  };
  on_crew(work, Stage::verify, doctors_, examine, [=, this] {
    if (work->first_failure) {
      give_up(work, failure);
      return;
    }
    log::warn("job {}: a partition failed on {} and is tried again: {}", work->rank.job,
              workers_.id_of(failure.origin.lane),
              failure.error ? failure.error->what() : "its proof did not pass the check");
    ++context_.status.totals.retries;
    work->first_failure = failure;
    workers_.distrust(failure.origin);
    offer(work);
  });
}

void Pipeline::give_up(const WorkPtr& work, const Failure& second) {
  if (second.error) {
    end(work, second.error);
    return;
  }
  const Nanoseconds now = ipc::monotonic_ns();
  const bool scan = now >= work->entry->next_scan;
  if (scan) work->entry->next_scan = now + kScanInterval;
  const auto damage = std::make_shared<std::optional<std::string>>();
  const auto examine = [=] {
    if (scan) *damage = find_damaged_point(*work->srs);
  };
  on_crew(work, Stage::verify, doctors_, examine, [=, this] {
    if (!*damage) {
      end(work, explain(*work, second));
      return;
    }
    const Error error(
        Code::srs_corrupt,
        text("{} of {} changed in the host's memory after it was loaded. It is loaded "
             "anew for the next job: test this machine's RAM",
             **damage, work->entry->source.name));
    const SrsHandle entry = work->entry;
    const bool still_loaded = entry->srs == work->srs;
    end(work, error);
    if (still_loaded) cache_.condemn(entry, error);
  });
}

Error Pipeline::explain(const Work& work, const Failure& second) {
  const Failure& first = *work.first_failure;
  const SrsEntry& entry = *work.entry;
  if (entry.digest == Digest::differs) {
    return {Code::srs_corrupt, "the proof failed its check, and " + entry.digest_problem};
  }
  if (first.sums && !same_sums(*first.sums, *second.sums)) {
    if (work.still_lent) {
      return {Code::witness_malformed,
              "the witness changed while it was being proved: unmap a lease's segments before "
              "submitting it"};
    }
    workers_.distrust(second.origin);
    const std::string cause = "two tries on one witness gave two different, invalid proofs";
    blame(second.origin, cause);
    return {Code::device_failed,
            text("{} (on {}, then on {}): the device computes wrongly. Check its cooling, clocks "
                 "and memory",
                 cause, workers_.id_of(first.origin.lane), workers_.id_of(second.origin.lane))};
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

void Pipeline::end(const WorkPtr& work, const Outcome& outcome) {
  work->segments.clear();
  work->srs.reset();
  work_.erase(work->lease);
  handlers_.ended(work->lease, outcome, work->proof);
}

}  // namespace sealant::agent
