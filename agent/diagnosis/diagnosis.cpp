#include "agent/diagnosis/diagnosis.h"

#include "agent/diagnosis/wording.h"
#include "agent/srs/scan.h"
#include "io/service/log.h"
#include "prover/bases/store.h"

namespace sealant::agent {
namespace {

bool gave_same_proof(const FailedTry& first, const FailedTry& second) {
  const prover::QuerySums& x = first.sums;
  const prover::QuerySums& y = second.sums;
  return first.kind == TryFailure::wrong_proof && second.kind == TryFailure::wrong_proof &&
         blst_p1_is_equal(&x.a, &y.a) && blst_p1_is_equal(&x.b_g1, &y.b_g1) &&
         blst_p2_is_equal(&x.b_g2, &y.b_g2) && blst_p1_is_equal(&x.h_and_l, &y.h_and_l);
}

/// Throws what is wrong with the witness, and pins it afresh.
void examine_witness(Work& work) {
  if (work.memory.empty()) return;
  for (const auto& held : work.memory) {
    if (work.from_client && held->segment().lost_pages()) work.tries.witness_may_change = true;
    held->repin();
  }
  if (const MaybeError fault = prover::find_witness_fault(*work.partition)) throw Error(*fault);
}

}  // namespace

Diagnosis::Diagnosis(Context& context, Workers& workers, SrsCache& cache, WorkPath& path)
    : context_(context),
      workers_(workers),
      cache_(cache),
      path_(path),
      threads_(context.loop, "diagnose", 1, ThreadPool::Reserve::for_posts) {}

void Diagnosis::backend_broke(const std::vector<WorkPtr>& in_hand, Origin origin,
                              const Error& error) {
  if (is_read_error(error.code())) {
    if (in_hand.empty()) context_.note_problem("cannot read parameters", error);
  } else {
    workers_.distrust(origin);
    // After the first loss, a lane may only be passing on the error of the card that pins for all.
    if (error.code() == Code::device_lost && !context_.fatal)
      workers_.lost(origin.lane, error.what());
    if (error.code() == Code::device_failed) {
      workers_.blame(origin, error.what());
    } else {
      context_.note_problem(workers_.id_of(origin.lane), error);
    }
  }
  if (context_.fatal) return;  // Clients resubmit to the next process.
  for (const WorkPtr& work : in_hand) {
    try_failed(work, {TryFailure::backend_error, origin, {}, error});
  }
}

/// The witness is the likeliest culprit, and the host can tell. Only then is anything else asked.
void Diagnosis::try_failed(const WorkPtr& work, const FailedTry& failure) {
  if (failure.error && is_read_error(failure.error->code())) {
    read_failed(work, failure.origin, *failure.error);
    return;
  }
  const auto examine = [=] {
    if (failure.kind != TryFailure::backend_error) examine_witness(*work);
  };
  path_.on_thread(work, Stage::verify, threads_, examine, [=, this] {
    record(*work, failure);
    follow(work);
  });
}

/// It says nothing about the witness or the device, so it counts as none of their tries.
void Diagnosis::read_failed(const WorkPtr& work, Origin origin, const Error& error) {
  if (work->srs->bases->state().prepared_failed) {
    start_over_with_original_bases(work);
    return;
  }
  if (std::exchange(work->failed_to_read, true)) {
    path_.end(work, error);
    return;
  }
  log::warn("job {}: a partition could not read its parameters, and is tried again: {}",
            work->rank.job, error.what());
  ++context_.status.totals.retries;
  work->tried_lanes |= Workers::worker_of(origin.lane);
  path_.offer(work);
}

void Diagnosis::record(Work& work, const FailedTry& failure) {
  FailedTries& tries = work.tries;
  if (work.failures.empty()) {
    tries.first = failure.kind;
  } else {
    tries.first = work.failures.back().kind;
    tries.second = failure.kind;
    tries.same_sums = gave_same_proof(work.failures.back(), failure);
  }
  work.failures.push_back(failure);
  work.tried_lanes |= Workers::worker_of(failure.origin.lane);

  LaneSet able = 0;
  attempt([&] { able = workers_.lanes_for(work.entry->source, work.rank.priority); });
  tries.device_left = (able & ~work.tried_lanes) != 0;
}

void Diagnosis::follow(const WorkPtr& work) {
  work->tries.digest_differs = work->entry->digest.state == Digest::State::differs;
  work->tries.prepared = work->srs->prepared;
  switch (const NextStep step = after_failed_try(work->tries)) {
    case NextStep::try_again:
      try_again(work);
      break;
    case NextStep::use_original_bases:
      start_over_with_original_bases(work);
      break;
    case NextStep::scan_srs:
      scan_srs(work);
      break;
    default:
      give_up(work, step);
  }
}

void Diagnosis::try_again(const WorkPtr& work) {
  const FailedTry& last = work->failures.back();
  log::warn("job {}: a partition failed on {} and is tried again: {}", work->rank.job,
            workers_.id_of(last.origin.lane),
            last.error ? last.error->what() : "its proof did not pass the check");
  ++context_.status.totals.retries;
  workers_.distrust(last.origin);
  path_.offer(work);
}

void Diagnosis::start_over_with_original_bases(const WorkPtr& work) {
  log::warn(
      "job {}: a partition failed with the prepared bases of {}, and is tried with the "
      "file's own",
      work->rank.job, work->entry->source.name);
  ++context_.status.totals.retries;
  // Two different wrong results point to the device or the witness.
  work->failed_when_prepared = work->tries.same_sums && !work->tries.witness_may_change;
  work->tries = {.witness_may_change = work->tries.witness_may_change};
  work->failures.clear();
  work->tried_lanes = 0;
  work->srs.reset();
  path_.enter(*work, Stage::queue);
  cache_.use_original_bases(*work->entry, [this, work](const MaybeError& failure) {
    if (failure) {
      path_.end(work, failure);
      return;
    }
    work->srs = work->entry->srs;
    work->last_of_job = true;
    path_.offer(work);
  });
}

void Diagnosis::scan_srs(const WorkPtr& work) {
  const auto scan = [work, allowed = cache_.allow_scan(*work->entry)] {
    if (allowed) work->damage = find_damaged_point(*work->srs).value_or("");
    work->tries.srs_damaged = !work->damage.empty();
  };
  path_.on_thread(work, Stage::verify, threads_, scan, [this, work] { follow(work); });
}

void Diagnosis::give_up(const WorkPtr& work, NextStep verdict) {
  std::vector<std::string> devices;
  for (const FailedTry& each : work->failures) devices.push_back(workers_.id_of(each.origin.lane));
  const Error error = explain(*work, verdict, devices);
  const bool still_loaded = work->entry->srs == work->srs;
  if (verdict == NextStep::fault_device) {
    workers_.distrust(work->failures.back().origin);
    workers_.blame(work->failures.back().origin, kTwoWrongProofs);
  }
  path_.end(work, error);
  if (verdict == NextStep::reload_srs && still_loaded) cache_.discard(*work->entry, error);
}

void Diagnosis::settle(const Work& work) {
  if (work.failed_when_prepared && !work.srs->prepared) cache_.reject_prepared(*work.entry);
  for (const FailedTry& failure : work.failures) {
    FailedTries tries = work.tries;
    tries.first = failure.kind;
    if (first_device_at_fault(tries)) workers_.blame(failure.origin, kWrongThenProved);
  }
}

}  // namespace sealant::agent
