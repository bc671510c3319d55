#include "agent/pool/pool.h"

#include <algorithm>

#include "agent/format.h"
#include "io/base/text.h"

namespace sealant::agent {
namespace {

/// No event says that a lock is gone, so lingering segments are polled.
constexpr Nanoseconds kSweepInterval = 5 * kMillisecond;

}  // namespace

Pool::Pool(Context& context, SegmentMemory& memory)
    : context_(context),
      memory_(memory),
      ledger_({context.host.segments, context.host.reserved_segments, context.host.least_segments,
               context.host.most_segments},
              context.config.stall_time),
      room_{context.host.most_segments} {}

std::uint64_t Pool::bytes() const { return ledger_.existing() * context_.host.segment_bytes; }

std::uint64_t Pool::needed_bytes() const {
  return ledger_.needed(context_.now()) * context_.host.segment_bytes;
}

void Pool::require_room(const std::string& what, std::uint64_t segments, Priority priority,
                        bool now) const {
  const HostPlan& host = context_.host;
  const std::uint64_t reserved = host.most_segments - ledger_.largest_lease(priority);
  const std::uint64_t at_present = std::max<std::uint64_t>(room_.most, ledger_.existing());
  // The machine's other programs may shrink again. What the settings leave never grows.
  const bool passing = context_.budget_now < host.budget_bytes;
  const std::uint64_t most = std::min<std::uint64_t>(
      host.most_segments, now || !passing ? at_present : host.most_segments);
  if (segments + reserved <= most) return;
  const char* const remedy = context_.config.pool_size != 0     ? "raise pool_size"
                             : context_.config.host_memory != 0 ? "raise host_memory"
                             : now && passing
                                 ? "other programs hold too much of this machine's memory"
                                 : "add memory to this machine, or set host_memory";
  throw Error(Code::out_of_memory,
              text("{} needs {} of the pool, which can lend {} at most: {}", what,
                   format_bytes(segments * host.segment_bytes),
                   format_bytes((most - std::min(most, reserved)) * host.segment_bytes), remedy));
}

void Pool::follow(const MemoryPlan& plan) {
  const std::uint64_t segment = context_.host.segment_bytes;
  room_ = {plan.pool_most_bytes / segment, plan.pool_room_bytes / segment};
  for (const SegmentIndex index : ledger_.retire(context_.now(), plan.pool_limit_bytes / segment)) {
    ++leaving_;
    memory_.drop(index, [this] { --leaving_; });
  }
}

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

void Pool::serve(const PoolLedger::IsReady& is_ready, const std::function<void(LeaseId)>& begun,
                 const Granted& granted) {
  const Nanoseconds now = context_.now();
  if (now >= next_sweep_) {
    next_sweep_ = now + kSweepInterval;
    for (SegmentIndex index = 0; index < ledger_.slots().size(); ++index) {
      if (ledger_.slots()[index].state == PoolLedger::State::lingering) try_take_back(index);
    }
  }
  const std::uint32_t before = ledger_.existing();
  const auto grants = ledger_.grant(now, room_, is_ready);
  room_.more_now -= ledger_.existing() - before;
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
    memory_.make(index, ledger_.slots()[index], [=](const MaybeError& failure) {
      if (failure) progress->failure = failure;
      if (--progress->left != 0) return;
      granted(progress->grant.lease, progress->grant.segments, progress->failure);
    });
  }
}

}  // namespace sealant::agent
