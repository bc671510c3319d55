#include "agent/srs/auto_prepare.h"

#include <algorithm>

#include "agent/srs/cache_folder.h"
#include "io/base/arithmetic.h"
#include "io/service/log.h"

namespace sealant::agent {
namespace {

using Step = PreparingChoice::Step;

constexpr Nanoseconds kHour = 3600 * kSecond;
constexpr Nanoseconds kSweepInterval = kHour;
constexpr Nanoseconds kSpeedsLifetime = 24 * kHour;
/// A file that is not found for so long has gone.
constexpr Nanoseconds kSourceLifetime = 60 * kSecond;
/// After each attempt. It doubles, so that a machine that spoils the result does not work for ever.
constexpr Nanoseconds kFirstRest = kHour;
constexpr unsigned kMostDoublings = 7;

}  // namespace

AutoPrepare::AutoPrepare(Context& context, Preparation& preparation)
    : context_(context),
      preparation_(preparation),
      thread_(context.loop, "cache folder", 1, ThreadPool::Reserve::none) {
  for (const filecoin::Circuit& circuit : filecoin::all_circuits()) {
    if (std::ranges::count(context.preparing.kinds, circuit.kind) == 0) continue;
    candidates_.push_back({.facts = {circuit}});
  }
}

AutoPrepare::Candidate* AutoPrepare::find(const std::optional<filecoin::Circuit>& circuit) {
  const auto found = std::ranges::find_if(
      candidates_, [&](const Candidate& each) { return circuit == each.facts.circuit; });
  return found == candidates_.end() ? nullptr : &*found;
}

void AutoPrepare::apply_config() {
  for (Candidate& candidate : candidates_) {
    candidate.next_attempt = candidate.attempts = 0;
    candidate.facts.speeds.reset();
  }
}

void AutoPrepare::note_found(const SrsFile& source) {
  Candidate* const candidate = find(source.circuit);
  if (candidate == nullptr) return;
  if (candidate->source && candidate->source->content() != source.content()) {
    preparation_.stop_unasked(*source.circuit);
  }
  candidate->source = source;
  candidate->found_at = context_.now();
  if (!context_.config.cache_dir.empty() && context_.config.prepare != "off") look(*candidate);
}

void AutoPrepare::note_job(const SrsEntry& entry) {
  Candidate* const candidate = find(entry.source.circuit);
  if (candidate == nullptr || !entry.srs || entry.reopening) return;
  PreparingFacts& facts = candidate->facts;
  facts.sectors = entry.srs->prepared ? 0 : facts.sectors + 1;
  facts.streams = !entry.share || entry.share->due_bytes < entry.holdings.bytes;
}

void AutoPrepare::note_end(const filecoin::Circuit& circuit, const MaybeError& outcome) {
  Candidate* const candidate = find(circuit);
  if (candidate == nullptr || (outcome && outcome->code() == Code::cancelled)) return;
  candidate->next_attempt =
      context_.now() + (kFirstRest << std::min(candidate->attempts++, kMostDoublings));
  candidate->facts.failure = outcome ? outcome->what() : "";
  if (outcome) return;
  candidate->facts.sectors = 0;
  candidate->facts.disk.reset();
}

void AutoPrepare::tick() {
  const std::string& folder = context_.config.cache_dir;
  if (!folder.empty() && context_.now() >= next_sweep_) {
    next_sweep_ = context_.now() + kSweepInterval;
    thread_.run(Priority::bulk, std::bind_front(sweep_cache_folder, folder),
                [](const MaybeError&) {});
  }
  for (Candidate& candidate : candidates_) {
    update_facts(candidate);
    candidate.choice = whether_to_prepare(context_.config, candidate.facts);
    act(candidate);
  }
}

void AutoPrepare::update_facts(Candidate& candidate) {
  const Nanoseconds now = context_.now();
  PreparingFacts& facts = candidate.facts;
  if (now > candidate.found_at + kSourceLifetime) candidate.source.reset();
  if (now > candidate.measured_at + kSpeedsLifetime) facts.speeds.reset();
  facts.on_cpu = context_.status.backend == "cpu";
  facts.draining = context_.status.draining;
  facts.stopped = preparation_.was_stopped(facts.circuit);
  facts.rest = less(candidate.next_attempt, now);
  facts.sizes.reset();
  if (!candidate.source) return;

  const SrsFile& source = *candidate.source;
  facts.sizes = source.sizes;
  facts.wrong_digest = source.verdict->digest.state == Digest::State::differs && !source.insecure;
  const MaybeError no_room = attempt([&] { preparation_.require_room(source); });
  facts.memory_problem = no_room ? no_room->what() : "";
}

void AutoPrepare::act(Candidate& candidate) {
  switch (candidate.choice.step) {
    case Step::wait:
    case Step::give_way:  // The next look deletes the file, once the work on it has ended.
      preparation_.stop_unasked(candidate.facts.circuit);
      break;
    case Step::measure:
      measure(candidate);
      break;
    case Step::prepare:
      if (!preparation_.active()) preparation_.start_unasked(*candidate.source);
      break;
  }
}

void AutoPrepare::look(Candidate& candidate) {
  if (std::exchange(candidate.on_thread, true)) return;
  const SrsFile& source = *candidate.source;
  const bool gives_way =
      candidate.choice.step == Step::give_way && !preparation_.is_on(*source.circuit);
  if (gives_way) log::warn("preparing {} gives way: {}", source.name, candidate.choice.reason);
  const auto disk = std::make_shared<CacheDisk>();
  const auto work = [disk, gives_way, source, folder = context_.config.cache_dir] {
    if (gives_way) remove_unfinished(folder, *source.circuit);
    *disk = look_at_cache_disk(folder, source);
  };
  thread_.run(Priority::bulk, work, [&candidate, disk](const MaybeError& failure) {
    candidate.on_thread = false;
    if (!failure) candidate.facts.disk = *disk;
  });
}

void AutoPrepare::measure(Candidate& candidate) {
  if (std::exchange(candidate.on_thread, true)) return;
  const auto speeds = std::make_shared<DiskSpeeds>();
  const auto work = [speeds, source = *candidate.source, folder = context_.config.cache_dir] {
    *speeds = measure_disks(folder, source);
  };
  thread_.run(Priority::bulk, work, [this, &candidate, speeds](const MaybeError& failure) {
    candidate.on_thread = false;
    candidate.measured_at = context_.now();
    if (failure) {
      note_end(candidate.facts.circuit, failure);
    } else {
      candidate.facts.speeds = *speeds;
    }
  });
}

std::vector<ipc::queue::Unprepared> AutoPrepare::describe() const {
  std::vector<ipc::queue::Unprepared> all;
  for (const Candidate& each : candidates_) {
    if (!each.facts.in_use() || preparation_.is_on(each.facts.circuit)) continue;
    // Not the last choice, which may be a tick old.
    const PreparingChoice choice = whether_to_prepare(context_.config, each.facts);
    all.push_back({each.facts.circuit.name(), choice.reason, choice.remedy});
  }
  return all;
}

}  // namespace sealant::agent
