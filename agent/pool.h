// The witness pool: the memory behind the ledger's decisions.
#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <vector>

#include "agent/context.h"
#include "agent/policy/pool_ledger.h"
#include "agent/system/hole_guard.h"
#include "ipc/segment.h"

namespace sealant::agent {

/// A segment that devices can read.
class PinnedSegment {
 public:
  PinnedSegment(std::size_t bytes, std::size_t huge_page_bytes, prover::Platform& platform);

  [[nodiscard]] const ipc::Segment& segment() const { return segment_; }
  [[nodiscard]] bool damaged() const { return unpinned_ || guard_.tripped(); }
  /// Pins the pages that the file has now: after a hole was punched, a device reads the old ones.
  /// No device may be reading the segment.
  void repin();

 private:
  prover::Platform& platform_;
  ipc::Segment segment_;
  HoleGuard guard_;
  prover::Pin pin_;
  std::atomic<bool> unpinned_ = false;
};

class Pool {
 public:
  /// Gets the segments of a lease, which are its to release even with an error.
  using Granted = std::function<void(LeaseId, const std::vector<SegmentIndex>&, const Outcome&)>;

  /// Makes and pins the whole pool.
  explicit Pool(Context& context);

  PoolLedger& ledger() { return ledger_; }
  [[nodiscard]] const PoolLedger& ledger() const { return ledger_; }
  [[nodiscard]] const std::shared_ptr<PinnedSegment>& at(SegmentIndex index) const {
    return segments_.at(index);
  }
  /// Spares included.
  [[nodiscard]] std::uint64_t bytes() const;

  /// Takes back what clients have let go of, and grants what can be. `room_bytes` is what the
  /// host's budget has left for spares. Calls `begun` at once, and `granted` when the memory is
  /// ready.
  void serve(Nanoseconds now, std::uint64_t room_bytes, const std::function<bool(SrsId)>& usable,
             const std::function<void(LeaseId)>& begun, const Granted& granted);

  /// The agent and its devices no longer read the segment.
  void release(SegmentIndex index, Nanoseconds now);

 private:
  void fill(std::uint64_t huge_page_bytes);
  bool try_take_back(SegmentIndex index);
  void make(const PoolLedger::Grant& grant, const Granted& granted);
  void remake(std::shared_ptr<PinnedSegment>& segment, bool small_pages_allowed) const;

  Context& context_;
  PoolLedger ledger_;
  std::uint64_t huge_page_bytes_ = 0;
  std::vector<std::shared_ptr<PinnedSegment>> segments_;
  Nanoseconds next_sweep_ = 0;
  Crew crew_;
};

}  // namespace sealant::agent
