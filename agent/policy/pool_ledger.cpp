#include "agent/policy/pool_ledger.h"

#include <algorithm>

namespace sealant::agent {

PoolLedger::PoolLedger(const Size& size, Nanoseconds stall_time)
    : size_(size), stall_time_(stall_time), slots_(slot_count(size.most)) {
  for (SegmentIndex index = 0; index < size.least; ++index) slots_[index].state = State::free;
}

std::uint32_t PoolLedger::largest_lease(Priority priority) const {
  return priority == Priority::winning_post ? size_.most : size_.most - size_.reserved;
}

void PoolLedger::request(const Request& request) {
  requests_[{request.rank, request.lease}] = request;
}

void PoolLedger::withdraw(const Rank& rank, LeaseId lease) { requests_.erase({rank, lease}); }

std::vector<PoolLedger::Grant> PoolLedger::grant(Nanoseconds now, const Room& room,
                                                 const IsReady& is_ready) {
  std::vector<Grant> grants;
  blocked_.reset();
  lacks_memory_ = false;
  wished_ = 0;
  if (requests_.empty()) return grants;
  const std::uint32_t stuck = stalled(now);
  const std::uint32_t present = existing();
  const auto ceiling =
      static_cast<std::uint32_t>(std::clamp<std::uint64_t>(room.most, present, size()));
  std::uint32_t in_use = taken();
  std::uint32_t unmet = unmet_reserve(now);

  for (auto at = requests_.begin(); at != requests_.end();) {
    const Request& request = at->second;
    const bool winning = request.rank.priority == Priority::winning_post;
    const std::uint32_t alone = request.segments + (winning ? 0 : size_.reserved);
    const std::uint32_t capacity =
        std::min(ceiling, std::max({size_.usual + stuck, alone + stuck, winning ? present : 0}));
    // Waiting helps only if the segments that are not stuck would do.
    const bool hopeless = stuck + alone > capacity;
    if (!is_ready(request) || hopeless) {
      lacks_memory_ = lacks_memory_ || (alone > ceiling && is_ready(request));
      ++at;
      continue;
    }
    const std::uint32_t left_free = winning ? 0 : unmet;
    const std::uint32_t then = in_use + request.segments + left_free;
    if (then > capacity || then > present + room.more_now) {
      blocked_ = request.rank.priority;
      if (then <= capacity) wished_ = then;
      break;
    }
    if (winning) unmet -= std::min(unmet, request.segments);
    if (!winning) grown_until_ = alone > size_.usual ? now + stall_time_ : 0;
    in_use += request.segments;
    grants.push_back(assign(request, left_free, now));
    at = requests_.erase(at);
  }
  return grants;
}

std::uint32_t PoolLedger::needed(Nanoseconds now) const {
  return std::max({size_.least, wished_, std::min(existing(), taken() + unmet_reserve(now))});
}

PoolLedger::Grant PoolLedger::assign(const Request& request, std::uint32_t left_free,
                                     Nanoseconds now) {
  // The user's own first, then unused ones, then those that cost an allocation.
  enum Cost : std::uint8_t { own, unused, replaced, added, in_use };
  const auto cost_of = [&](const Slot& slot) {
    if (slot.state != State::free) return slot.state == State::absent ? added : in_use;
    if (slot.damaged) return replaced;
    if (!slot.uid) return unused;
    return *slot.uid == request.uid ? own : replaced;
  };

  Grant grant{request.lease};
  std::uint32_t free = count(State::free);
  for (const Cost cost : {own, unused, replaced, added}) {
    for (SegmentIndex i = 0; i < size() && grant.segments.size() < request.segments; ++i) {
      if (cost_of(slots_[i]) != cost) continue;
      if (cost != added && free <= left_free) break;
      if (cost != added) --free;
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
  slot.state = State::lingering;
}

void PoolLedger::returned(SegmentIndex index, bool damaged) {
  Slot& slot = slots_.at(index);
  slot = {State::free, slot.uid, damaged};
}

std::vector<SegmentIndex> PoolLedger::retire(Nanoseconds now, std::uint64_t limit) {
  std::vector<SegmentIndex> retired;
  const std::uint32_t usual = size_.usual + stalled(now);
  if (grown_until_ != 0 && taken() + unmet_reserve(now) > usual) grown_until_ = now + stall_time_;
  const std::uint64_t wanted = std::max<std::uint64_t>(
      needed(now), std::min<std::uint64_t>(limit, now < grown_until_ ? size() : usual));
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
  return (slot.state == State::writing || slot.state == State::lingering) &&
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
  return size_.reserved - std::min(size_.reserved, held);
}

}  // namespace sealant::agent
