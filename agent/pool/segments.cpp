#include "agent/pool/segments.h"

#include <algorithm>
#include <future>

#include "agent/format.h"
#include "io/base/text.h"
#include "io/service/log.h"

namespace sealant::agent {
namespace {

/// Faulting pages in is most of the time that a pool takes to grow.
unsigned maker_threads() { return std::clamp(std::thread::hardware_concurrency(), 2U, 16U); }
/// A seal takes its segments a partition at a time. More threads would only crowd out a PoSt.
constexpr unsigned kMakersForBulk = 4;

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

PinnedSegments::PinnedSegments(Context& context)
    : context_(context),
      threads_(context.loop, "segments", maker_threads(), ThreadPool::Reserve::for_posts,
               kMakersForBulk) {
  const HostPlan& plan = context.host;
  if (!plan.small_pages_reason.empty()) {
    context.note_fallback("small_pages", plan.small_pages_reason);
  }
  if (const MaybeError failure = attempt([&] { fill(plan.huge_page_bytes); })) {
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

void PinnedSegments::fill(std::uint64_t huge_page_bytes) {
  huge_page_bytes_ = huge_page_bytes;
  segments_.assign(PoolLedger::slot_count(context_.host.most_segments), nullptr);
  const unsigned threads = maker_threads();
  std::vector<std::future<void>> parts;
  parts.reserve(threads);
  for (unsigned first = 0; first < threads; ++first) {
    parts.push_back(std::async(std::launch::async, [this, first, threads] {
      for (SegmentIndex i = first; i < context_.host.least_segments; i += threads) {
        remake(segments_[i], false);
      }
    }));
  }
  for (std::future<void>& part : parts) part.get();
}

void PinnedSegments::remake(std::shared_ptr<PinnedSegment>& segment,
                            bool small_pages_allowed) const {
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

SegmentMemory::Condition PinnedSegments::condition(SegmentIndex index) const {
  const std::shared_ptr<PinnedSegment>& held = segments_[index];
  if (!held) return Condition::absent;
  // A closed socket says nothing about the mapping: a forked child may still write to it.
  if (held->segment().lent()) return Condition::lent;
  return held->damaged() || held->segment().has_holes() ? Condition::damaged : Condition::sound;
}

void PinnedSegments::make(SegmentIndex index, const PoolLedger::Slot& use, Completion done) {
  const bool small_pages_allowed = context_.config.huge_pages != "require";
  // Huge pages serve a client's mapping. The pool may outgrow them for witnesses of the agent's
  // own.
  const bool wants_huge_pages =
      huge_page_bytes_ != 0 && (use.uid != kAgentOwner || index < context_.host.segments);
  const auto segment = std::make_shared<std::shared_ptr<PinnedSegment>>();
  segment->swap(segments_[index]);
  threads_.run(
      use.rank.priority, [=, this] { remake(*segment, small_pages_allowed); },
      [=, this, done = std::move(done)](const MaybeError& failure) {
        segments_[index].swap(*segment);
        if (!failure && wants_huge_pages && !segments_[index]->segment().huge()) {
          context_.note_fallback("small_pages", "no huge pages were left for a new segment");
        }
        done(failure);
      });
}

void PinnedSegments::drop(SegmentIndex index, Action done) {
  threads_.run(
      Priority::window_post, [spare = std::move(segments_[index])]() mutable { spare.reset(); },
      [done = std::move(done)](const MaybeError&) { done(); });
}

}  // namespace sealant::agent
