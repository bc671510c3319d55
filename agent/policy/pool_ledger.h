// Who gets which segments.
//
// A lease is granted whole, in rank order, and nothing overtakes a request that only has to wait
// for proofs to finish: so a large lease cannot starve, and half-written witnesses cannot deadlock.
// A segment that a client sits on is never taken back. After the stall time a spare stands in for
// it, until it returns.
//
// Segments are made as leases need them, up to the pool's usual size. A lease that is larger than
// that waits until it is alone, and the pool grows for it.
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
    lingering,  ///< Its lease is over, but its holder may still map it. Shown as "draining".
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
  struct Size {
    std::uint32_t usual = 0;
    std::uint32_t reserved = 0;  ///< Of those, for WinningPoSt alone.
    std::uint32_t least = usual;
    std::uint32_t most = usual;
  };
  /// What the host's budget allows, in segments.
  struct Room {
    std::uint64_t most = 0;      ///< In all, once others have given way.
    std::uint64_t more_now = 0;  ///< Beyond those that exist.
  };
  /// Whether a request could use its segments now.
  using IsReady = std::function<bool(const Request&)>;
  struct Grant {
    LeaseId lease = 0;
    std::vector<SegmentIndex> segments;
    std::vector<SegmentIndex> to_make;  ///< Those of them that need new memory first.
  };

  PoolLedger(const Size& size, Nanoseconds stall_time);

  /// Spares can at most double the pool.
  static std::uint32_t slot_count(std::uint32_t most) { return 2 * most; }
  /// The largest lease that this class can ever get.
  [[nodiscard]] std::uint32_t largest_lease(Priority priority) const;

  void request(const Request& request);
  void withdraw(const Rank& rank, LeaseId lease);
  std::vector<Grant> grant(Nanoseconds now, const Room& room, const IsReady& is_ready);
  /// The class of the request that the last grant() left waiting for segments.
  [[nodiscard]] std::optional<Priority> blocked() const { return blocked_; }
  /// Whether it left one waiting for the host's memory.
  [[nodiscard]] bool lacks_memory() const { return lacks_memory_; }
  /// The segments that cannot go, or else those that such a request needs the pool to have.
  [[nodiscard]] std::uint32_t needed(Nanoseconds now) const;

  void submitted(SegmentIndex index) { slots_.at(index).state = State::proving; }
  /// The agent and its devices are done with it.
  void released(SegmentIndex index, Nanoseconds now);
  /// No client maps it any more. A damaged one is replaced before its next lease.
  void returned(SegmentIndex index, bool damaged);
  void lost(SegmentIndex index) { slots_.at(index) = {}; }
  /// Free segments beyond the usual size, or beyond `limit`. They count as absent from now on.
  std::vector<SegmentIndex> retire(Nanoseconds now, std::uint64_t limit);

  [[nodiscard]] const std::vector<Slot>& slots() const { return slots_; }
  [[nodiscard]] std::uint32_t count(State state) const;
  [[nodiscard]] std::uint32_t existing() const { return size() - count(State::absent); }
  [[nodiscard]] bool has_requests() const { return !requests_.empty(); }

 private:
  [[nodiscard]] std::uint32_t size() const { return static_cast<std::uint32_t>(slots_.size()); }
  [[nodiscard]] std::uint32_t stalled(Nanoseconds now) const;
  [[nodiscard]] std::uint32_t unmet_reserve(Nanoseconds now) const;
  [[nodiscard]] bool is_stalled(const Slot& slot, Nanoseconds now) const;
  [[nodiscard]] std::uint32_t taken() const { return existing() - count(State::free); }
  Grant assign(const Request& request, std::uint32_t left_free, Nanoseconds now);

  Size size_;
  Nanoseconds stall_time_;
  std::vector<Slot> slots_;
  std::map<std::pair<Rank, LeaseId>, Request> requests_;
  std::optional<Priority> blocked_;
  bool lacks_memory_ = false;
  std::uint32_t wished_ = 0;
  /// Until then the pool stays grown, as a WindowPoSt's partitions come one by one.
  Nanoseconds grown_until_ = 0;
};

}  // namespace sealant::agent
