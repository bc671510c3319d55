#include "agent/pool.h"

#include <algorithm>
#include <future>

#include "agent/system/log.h"
#include "ipc/text.h"

namespace sealant::agent {
namespace {

using State = PoolLedger::State;

/// No event says that a lock is gone, so draining segments are polled.
constexpr Nanoseconds kSweepInterval = 5 * kMillisecond;

}  // namespace

PinnedSegment::PinnedSegment(std::size_t bytes, std::size_t huge_page_bytes,
                             prover::Platform& platform)
    : platform_(platform),
      segment_(bytes, huge_page_bytes),
      guard_(segment_.memory(), huge_page_bytes),
      pin_(platform.pin(segment_.memory())) {}

void PinnedSegment::repin() {
  if (guard_.tripped()) {
    throw Error(Code::witness_malformed, "the client punched a hole in a segment of its witness");
  }
  unpinned_ = true;
  pin_.reset();
  segment_.refault();
  pin_ = platform_.pin(segment_.memory());
  unpinned_ = false;
}

Pool::Pool(Context& context)
    : context_(context),
      ledger_(context.host.segments, context.host.reserved_segments, context.config.stall_time),
      crew_(context.loop, "segments", 2) {
  const HostPlan& plan = context.host;
  if (!plan.small_pages_reason.empty()) {
    context.note_fallback("small_pages", plan.small_pages_reason);
  }
  if (const Outcome failure = attempt([&] { fill(plan.huge_page_bytes); })) {
    if (plan.huge_page_bytes == 0) throw Error(*failure);
    if (context.config.huge_pages == "require") {
      throw Error(Code::fallback_refused, text("huge pages are required: {}", failure->what()));
    }
    context.note_fallback("small_pages", failure->what());
    fill(0);
  }
  context.status.memory.huge_pages = huge_page_bytes_ != 0;
  log::info("pool: {} segments of {} in {} pages, {} kept for WinningPoSt; host budget {}",
            plan.segments, format_bytes(plan.segment_bytes),
            huge_page_bytes_ != 0 ? "huge" : "small", plan.reserved_segments,
            format_bytes(plan.budget_bytes));
}

void Pool::fill(std::uint64_t huge_page_bytes) {
  huge_page_bytes_ = huge_page_bytes;
  segments_.assign(ledger_.slots().size(), nullptr);
  // Faulting pages in is most of the agent's start-up time.
  const unsigned threads = std::clamp(std::thread::hardware_concurrency(), 1U, 16U);
  std::vector<std::future<void>> parts;
  parts.reserve(threads);
  for (unsigned first = 0; first < threads; ++first) {
    parts.push_back(std::async(std::launch::async, [this, first, threads] {
      for (SegmentIndex i = first; i < context_.host.segments; i += threads) {
        remake(segments_[i], false);
      }
    }));
  }
  for (std::future<void>& part : parts) part.get();
}

void Pool::remake(std::shared_ptr<PinnedSegment>& segment, bool small_pages_allowed) const {
  segment.reset();  // Its huge pages may be the only ones.
  const auto make_with = [&](std::uint64_t page_bytes) {
    segment = std::make_shared<PinnedSegment>(context_.host.segment_bytes, page_bytes,
                                              *context_.platform);
  };
  try {
    make_with(huge_page_bytes_);
  } catch (const Error&) {
    if (huge_page_bytes_ == 0 || !small_pages_allowed) throw;
    make_with(0);
  }
}

std::uint64_t Pool::bytes() const { return ledger_.existing() * context_.host.segment_bytes; }

void Pool::release(SegmentIndex index, Nanoseconds now) {
  ledger_.released(index, now);
  try_take_back(index);
}

bool Pool::try_take_back(SegmentIndex index) {
  const std::shared_ptr<PinnedSegment>& held = segments_[index];
  if (!held) {
    ledger_.lost(index);
    return true;
  }
  // A closed socket says nothing about the mapping: a forked child may still write to it.
  if (held->segment().lent()) return false;
  ledger_.returned(index, held->damaged() || held->segment().has_holes());
  return true;
}

void Pool::serve(Nanoseconds now, std::uint64_t room_bytes,
                 const std::function<bool(SrsId)>& usable,
                 const std::function<void(LeaseId)>& begun, const Granted& granted) {
  if (now >= next_sweep_) {
    next_sweep_ = now + kSweepInterval;
    for (SegmentIndex index = 0; index < segments_.size(); ++index) {
      if (ledger_.slots()[index].state == State::draining) try_take_back(index);
    }
    for (const SegmentIndex index : ledger_.retire_spares(now)) {
      crew_.run(
          Priority::winning_post,
          [spare = std::move(segments_[index])]() mutable { spare.reset(); },
          [](const Outcome&) {});
    }
  }
  const auto grants = ledger_.grant(now, room_bytes / context_.host.segment_bytes, usable);
  for (const PoolLedger::Grant& grant : grants) begun(grant.lease);
  for (const PoolLedger::Grant& grant : grants) {
    if (grant.to_make.empty()) {
      granted(grant.lease, grant.segments, std::nullopt);
    } else {
      make(grant, granted);
    }
  }
}

/// One task a segment, so that a WinningPoSt never waits for the whole of a large lease.
void Pool::make(const PoolLedger::Grant& grant, const Granted& granted) {
  struct Progress {
    PoolLedger::Grant grant;
    std::size_t left;
    Outcome failure;
  };
  const auto progress = std::make_shared<Progress>(Progress{grant, grant.to_make.size()});
  const bool small_pages_allowed = context_.config.huge_pages != "require";
  for (const SegmentIndex index : grant.to_make) {
    const auto segment = std::make_shared<std::shared_ptr<PinnedSegment>>();
    segment->swap(segments_[index]);
    crew_.run(
        ledger_.slots()[index].rank.priority, [=, this] { remake(*segment, small_pages_allowed); },
        [=, this](const Outcome& failure) {
          segments_[index].swap(*segment);
          if (failure) {
            progress->failure = failure;
          } else if (huge_page_bytes_ != 0 && !segments_[index]->segment().huge()) {
            context_.note_fallback("small_pages", "no huge pages were left for a new segment");
          }
          if (--progress->left != 0) return;
          granted(progress->grant.lease, progress->grant.segments, progress->failure);
        });
  }
}

}  // namespace sealant::agent
