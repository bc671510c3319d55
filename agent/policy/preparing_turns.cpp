#include "agent/policy/preparing_turns.h"

#include <algorithm>
#include <utility>

namespace sealant::agent {
namespace {

constexpr std::uint32_t kOneIn = 10;
constexpr std::uint32_t kOneInWhenAsked = 2;
constexpr unsigned kMostDoublings = 5;

}  // namespace

PreparingTurns::PreparingTurns(PreparingRules rules, Nanoseconds now)
    : rules_(std::move(rules)),
      one_in_(kOneIn),
      owed_at_(now + ((kOneIn - 1) * rules_.turn)),
      idle_since_(now) {}

void PreparingTurns::hasten(Nanoseconds now) {
  one_in_ = kOneInWhenAsked;
  owed_at_ = now;
  overruns_ = idle_turns_lost_ = 0;
}

void PreparingTurns::note_saved(Nanoseconds now) {
  if (!turn_) return;
  turn_->saved_at = now;
  overruns_ = 0;
  if (!turn_->beside_seals_since) idle_turns_lost_ = 0;
  count_time(now);
}

bool PreparingTurns::advance(Nanoseconds now, const OpenJobs& jobs) {
  if (jobs.seal || jobs.window_post) idle_since_ = now;
  const bool is_idle = now >= idle_since_ + (rules_.idle_time << idle_turns_lost_);
  if (!turn_ && !jobs.window_post && (is_idle || now >= owed_at_)) turn_ = Turn{now};
  if (turn_ && (jobs.window_post || (jobs.seal && !goes_on_beside_seals(now)))) end(now);
  return turn_.has_value();
}

bool PreparingTurns::goes_on_beside_seals(Nanoseconds now) {
  std::optional<Nanoseconds>& since = turn_->beside_seals_since;
  if (!since && now < owed_at_) return false;
  if (!since) since = now;
  if (turn_->saved_at >= *since + rules_.turn) return false;
  if (now < *since + rules_.longest_turn) return true;
  overruns_ = std::min(overruns_ + 1, kMostDoublings);
  return false;
}

/// What it has had puts the next owed turn off. A long wait for memory is not what it has had.
void PreparingTurns::count_time(Nanoseconds now) {
  const Nanoseconds had =
      std::min(now - std::exchange(turn_->counted_until, now), rules_.longest_turn);
  owed_at_ = std::max(owed_at_, now - had) + ((had * one_in_) << overruns_);
}

void PreparingTurns::end(Nanoseconds now) {
  if (turn_->beside_seals_since) {
    count_time(now);
  } else if (!turn_->saved_at) {
    idle_turns_lost_ = std::min(idle_turns_lost_ + 1, kMostDoublings);
  }
  turn_.reset();
}

}  // namespace sealant::agent
