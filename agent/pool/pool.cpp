#include "agent/pool/pool.h"

namespace sealant::agent {
namespace {

/// No event says that a lock is gone, so draining segments are polled.
constexpr Nanoseconds kSweepInterval = 5 * kMillisecond;

}  // namespace

Pool::Pool(Context& context, SegmentMemory& memory)
    : context_(context),
      memory_(memory),
      ledger_(context.host.segments, context.host.reserved_segments, context.config.stall_time) {}

std::uint64_t Pool::bytes() const { return ledger_.existing() * context_.host.segment_bytes; }

void Pool::release(SegmentIndex index) {
  ledger_.released(index, context_.now());
  try_take_back(index);
}

void Pool::try_take_back(SegmentIndex index) {
  using enum SegmentMemory::Condition;
  const SegmentMemory::Condition condition = memory_.condition(index);
  if (condition == absent) {
    ledger_.lost(index);
  } else if (condition != lent) {
    ledger_.returned(index, condition == damaged);
  }
}

void Pool::serve(std::uint64_t room_bytes, const PoolLedger::NeedOf& need_of,
                 const std::function<void(LeaseId)>& begun, const Granted& granted) {
  const Nanoseconds now = context_.now();
  if (now >= next_sweep_) {
    next_sweep_ = now + kSweepInterval;
    for (SegmentIndex index = 0; index < ledger_.slots().size(); ++index) {
      if (ledger_.slots()[index].state == PoolLedger::State::draining) try_take_back(index);
    }
    for (const SegmentIndex index : ledger_.retire_spares(now)) memory_.drop(index);
  }
  const auto grants = ledger_.grant(now, room_bytes / context_.host.segment_bytes, need_of);
  for (const PoolLedger::Grant& grant : grants) begun(grant.lease);
  for (const PoolLedger::Grant& grant : grants) {
    if (grant.to_make.empty()) {
      granted(grant.lease, grant.segments, std::nullopt);
    } else {
      make(grant, granted);
    }
  }
}

void Pool::make(const PoolLedger::Grant& grant, const Granted& granted) {
  struct Progress {
    PoolLedger::Grant grant;
    std::size_t left;
    MaybeError failure;
  };
  const auto progress = std::make_shared<Progress>(Progress{grant, grant.to_make.size()});
  for (const SegmentIndex index : grant.to_make) {
    memory_.make(index, ledger_.slots()[index].rank.priority, [=](const MaybeError& failure) {
      if (failure) progress->failure = failure;
      if (--progress->left != 0) return;
      granted(progress->grant.lease, progress->grant.segments, progress->failure);
    });
  }
}

}  // namespace sealant::agent
