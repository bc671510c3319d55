// Who gets which segments.
//
// A lease is granted whole, in rank order, and nothing overtakes a request that only has to wait
// for proofs to finish: so a large lease cannot starve, and half-written witnesses cannot deadlock.
// A segment that a client sits on is never taken back. After the stall time a spare stands in for
// it, until it returns.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <vector>

#include "agent/policy/turns.h"

namespace sealant::agent {

using SegmentIndex = std::uint32_t;
/// Owns the segments in which the agent writes witnesses itself. Linux gives no process this uid.
inline constexpr std::uint32_t kAgentOwner = ~std::uint32_t{0};

class PoolLedger {
 public:
  enum class State : std::uint8_t {
    absent,  ///< No memory is behind this index.
    free,
    writing,
    proving,
    draining,  ///< Its lease is over, but its holder may still map it.
  };
  struct Slot {
    State state = State::absent;
    std::optional<std::uint32_t> uid;  ///< The one user that its memory serves.
    bool damaged = false;
    Nanoseconds since = 0;
    LeaseId lease = 0;
    Rank rank;
  };
  struct Request {
    LeaseId lease = 0;
    Rank rank;
    std::uint32_t segments = 0;
    std::uint32_t uid = 0;
  };
  enum class Need : std::uint8_t {
    not_yet,
    early,  ///< It can use segments that are free, but is not worth waiting for.
    now,
  };
  using NeedOf = std::function<Need(const Request&)>;
  struct Grant {
    LeaseId lease = 0;
    std::vector<SegmentIndex> segments;
    std::vector<SegmentIndex> to_make;  ///< Those of them that need new memory first.
  };

  /// `reserved` of the `segments` are for WinningPoSt alone.
  PoolLedger(std::uint32_t segments, std::uint32_t reserved, Nanoseconds stall_time);

  /// Spares can at most double the pool.
  static std::uint32_t slot_count(std::uint32_t segments) { return 2 * segments; }
  /// The largest lease that this class can ever get.
  [[nodiscard]] std::uint32_t largest_lease(Priority priority) const;

  void request(const Request& request);
  void withdraw(const Rank& rank, LeaseId lease);
  /// `room` is how many segments the host's budget has room for beyond those that exist.
  std::vector<Grant> grant(Nanoseconds now, std::uint64_t room, const NeedOf& need_of);
  /// The class of the request that the last grant() left waiting for segments.
  [[nodiscard]] std::optional<Priority> blocked() const { return blocked_; }

  void submitted(SegmentIndex index) { slots_.at(index).state = State::proving; }
  /// The agent and its devices are done with it.
  void released(SegmentIndex index, Nanoseconds now);
  /// No client maps it any more. A damaged one is replaced before its next lease.
  void returned(SegmentIndex index, bool damaged);
  void lost(SegmentIndex index) { slots_.at(index) = {}; }
  /// Free segments that no longer stand in for any. They count as absent from now on.
  std::vector<SegmentIndex> retire_spares(Nanoseconds now);

  [[nodiscard]] const std::vector<Slot>& slots() const { return slots_; }
  [[nodiscard]] std::uint32_t count(State state) const;
  [[nodiscard]] std::uint32_t existing() const { return size() - count(State::absent); }
  [[nodiscard]] bool has_requests() const { return !requests_.empty(); }

 private:
  [[nodiscard]] std::uint32_t size() const { return static_cast<std::uint32_t>(slots_.size()); }
  [[nodiscard]] std::uint32_t stalled(Nanoseconds now) const;
  [[nodiscard]] std::uint32_t unmet_reserve(Nanoseconds now) const;
  [[nodiscard]] bool is_stalled(const Slot& slot, Nanoseconds now) const;
  Grant assign(const Request& request, Nanoseconds now);

  std::uint32_t segments_;
  std::uint32_t reserved_;
  Nanoseconds stall_time_;
  std::vector<Slot> slots_;
  std::map<std::pair<Rank, LeaseId>, Request> requests_;
  std::optional<Priority> blocked_;
};

}  // namespace sealant::agent
