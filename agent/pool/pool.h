// The witness pool: it carries out the ledger's decisions on the memory behind them.
#pragma once

#include <functional>
#include <vector>

#include "agent/context.h"
#include "agent/policy/pool_ledger.h"

namespace sealant::agent {

/// The memory of the segments.
class SegmentMemory {
 public:
  enum class Condition : std::uint8_t {
    absent,
    lent,  ///< A client may still write to it.
    damaged,
    sound,
  };

  virtual ~SegmentMemory() = default;
  [[nodiscard]] virtual Condition condition(SegmentIndex index) const = 0;
  /// Puts new memory, which nobody has seen, in place of any that the segment has.
  virtual void make(SegmentIndex index, Priority priority, Completion done) = 0;
  virtual void drop(SegmentIndex index) = 0;
};

class Pool {
 public:
  /// Gets the segments of a lease, which are its to release even with an error.
  using Granted = std::function<void(LeaseId, const std::vector<SegmentIndex>&, const MaybeError&)>;

  Pool(Context& context, SegmentMemory& memory);

  PoolLedger& ledger() { return ledger_; }
  [[nodiscard]] const PoolLedger& ledger() const { return ledger_; }
  /// Spares included.
  [[nodiscard]] std::uint64_t bytes() const;

  /// Takes back what clients have let go of, and grants what can be. `room_bytes` is what the
  /// host's budget has left for spares. Calls `begun` at once, and `granted` when the memory is
  /// ready.
  void serve(std::uint64_t room_bytes, const PoolLedger::NeedOf& need_of,
             const std::function<void(LeaseId)>& begun, const Granted& granted);

  /// The agent and its devices no longer read the segment.
  void release(SegmentIndex index);

 private:
  void try_take_back(SegmentIndex index);
  void make(const PoolLedger::Grant& grant, const Granted& granted);

  Context& context_;
  SegmentMemory& memory_;
  PoolLedger ledger_;
  Nanoseconds next_sweep_ = 0;
};

}  // namespace sealant::agent
