#include "agent/policy/pool_ledger.h"

#include <algorithm>

namespace sealant::agent {

PoolLedger::PoolLedger(std::uint32_t segments, std::uint32_t reserved, Nanoseconds stall_time)
    : segments_(segments),
      reserved_(reserved),
      stall_time_(stall_time),
      slots_(slot_count(segments)) {
  for (SegmentIndex index = 0; index < segments; ++index) slots_[index].state = State::free;
}

std::uint32_t PoolLedger::largest_lease(Priority priority) const {
  return priority == Priority::winning_post ? segments_ : segments_ - reserved_;
}

void PoolLedger::request(const Request& request) {
  requests_[{request.rank, request.lease}] = request;
}

void PoolLedger::withdraw(const Rank& rank, LeaseId lease) { requests_.erase({rank, lease}); }

std::vector<PoolLedger::Grant> PoolLedger::grant(Nanoseconds now, std::uint64_t room,
                                                 const NeedOf& need_of) {
  std::vector<Grant> grants;
  blocked_.reset();
  if (requests_.empty()) return grants;
  const std::uint32_t stuck = stalled(now);
  const auto capacity = static_cast<std::uint32_t>(std::min<std::uint64_t>(
      {segments_ + stuck, size(), existing() + std::min<std::uint64_t>(room, size())}));
  std::uint32_t taken = existing() - count(State::free);
  std::uint32_t unmet = unmet_reserve(now);

  for (auto at = requests_.begin(); at != requests_.end();) {
    const Request& request = at->second;
    const bool winning = request.rank.priority == Priority::winning_post;
    // Waiting helps only if the segments that are not stuck would do.
    const bool hopeless = stuck + request.segments + (winning ? 0 : reserved_) > capacity;
    const Need need = hopeless ? Need::not_yet : need_of(request);
    const bool fits = taken + request.segments + (winning ? 0 : unmet) <= capacity;
    if (need == Need::now && !fits) {
      blocked_ = request.rank.priority;
      break;
    }
    if (need == Need::not_yet || !fits) {
      ++at;
      continue;
    }
    if (winning) unmet -= std::min(unmet, request.segments);
    taken += request.segments;
    grants.push_back(assign(request, now));
    at = requests_.erase(at);
  }
  return grants;
}

PoolLedger::Grant PoolLedger::assign(const Request& request, Nanoseconds now) {
  // The user's own first, then unused ones, then those that cost an allocation.
  enum Cost : std::uint8_t { own, unused, replaced, added, taken };
  const auto cost_of = [&](const Slot& slot) {
    if (slot.state != State::free) return slot.state == State::absent ? added : taken;
    if (slot.damaged) return replaced;
    if (!slot.uid) return unused;
    return *slot.uid == request.uid ? own : replaced;
  };

  Grant grant{request.lease};
  for (const Cost cost : {own, unused, replaced, added}) {
    for (SegmentIndex i = 0; i < size() && grant.segments.size() < request.segments; ++i) {
      if (cost_of(slots_[i]) != cost) continue;
      slots_[i] = {State::writing, request.uid, false, now, request.lease, request.rank};
      grant.segments.push_back(i);
      if (cost >= replaced) grant.to_make.push_back(i);
    }
  }
  return grant;
}

void PoolLedger::released(SegmentIndex index, Nanoseconds now) {
  Slot& slot = slots_.at(index);
  // A client that never submitted has been sitting on it since the grant.
  if (slot.state != State::writing) slot.since = now;
  slot.state = State::draining;
}

void PoolLedger::returned(SegmentIndex index, bool damaged) {
  Slot& slot = slots_.at(index);
  slot = {State::free, slot.uid, damaged};
}

std::vector<SegmentIndex> PoolLedger::retire_spares(Nanoseconds now) {
  std::vector<SegmentIndex> retired;
  const std::uint32_t wanted = segments_ + stalled(now);
  std::uint32_t present = existing();
  for (SegmentIndex index = size(); index-- > 0 && present > wanted;) {
    if (slots_[index].state != State::free) continue;
    lost(index);
    retired.push_back(index);
    --present;
  }
  return retired;
}

std::uint32_t PoolLedger::count(State state) const {
  return static_cast<std::uint32_t>(std::ranges::count(slots_, state, &Slot::state));
}

bool PoolLedger::is_stalled(const Slot& slot, Nanoseconds now) const {
  return (slot.state == State::writing || slot.state == State::draining) &&
         slot.uid != kAgentOwner && now >= slot.since + stall_time_;
}

std::uint32_t PoolLedger::stalled(Nanoseconds now) const {
  return static_cast<std::uint32_t>(
      std::ranges::count_if(slots_, [&](const Slot& slot) { return is_stalled(slot, now); }));
}

std::uint32_t PoolLedger::unmet_reserve(Nanoseconds now) const {
  const auto held = static_cast<std::uint32_t>(std::ranges::count_if(slots_, [&](const Slot& slot) {
    return slot.rank.priority == Priority::winning_post && !is_stalled(slot, now);
  }));
  return reserved_ - std::min(reserved_, held);
}

}  // namespace sealant::agent
