// Bounds the memory of requests that are still arriving.
//
// gRPC gives a request only when it is whole, so its size and kind are unknown until then. Calls
// therefore take turns to read, and HTTP/2's flow control holds back the others' bytes. A turn
// lasts for the copying alone: a job that waits for the agent has none.
#pragma once

#include <condition_variable>
#include <functional>
#include <list>
#include <mutex>

#include "io/base/units.h"

namespace sealant::gateway {

class Intake {
 public:
  struct Call {
    std::function<bool()> gone;
    std::function<void()> cancel;
  };

  /// While others wait, a turn that has lasted `timeout` has its call cancelled.
  explicit Intake(Nanoseconds timeout) : timeout_(timeout) {}

  /// Runs `read` in the call's turn. The newest call goes first, so that a PoSt does not stand
  /// behind a burst of seals. Throws cancelled, or limit_exceeded for the oldest of too many.
  void in_turn(const Call& call, const std::function<void()>& read);

 private:
  struct Entry {
    const Call* call;
    Nanoseconds started_at = 0;
    bool reading = false;
    bool cancelled = false;
    std::condition_variable wake;
  };

  /// Gives the free turns away.
  void grant();
  void cancel_stalled();

  const Nanoseconds timeout_;
  std::mutex mutex_;
  std::list<Entry> waiting_;  ///< Oldest first, as is the next.
  std::list<Entry> reading_;
};

}  // namespace sealant::gateway
