// The streams of one back end, and the short steps in which work goes to them.
#pragma once

#include <array>
#include <chrono>
#include <functional>
#include <future>

#include "cuda/device/runtime.h"

namespace sealant::cuda {

/// The host stays one step ahead of the device: far enough that the device never idles, and near
/// enough that the card is free soon after the host stops.
class Stepper {
 public:
  explicit Stepper(bool urgent = false) : compute(urgent), bases(urgent), witness(urgent) {}

  /// Ends a step of `compute`, sleeps until the device begins it, and calls `on_step`.
  void step() {
    if (!yields) return;
    compute.record(ends_[turn_]);
    turn_ ^= 1;
    ends_[turn_].await();
    if (on_step) on_step();
  }

  /// Waits a moment for work on another thread, and calls `on_wait` unless it is done by then.
  template <class Future>
  bool poll(const Future& future, bool for_disk) {
    if (future.wait_for(std::chrono::milliseconds(2)) == std::future_status::ready) return true;
    if (on_wait) on_wait(for_disk);
    return false;
  }

  void finish() {
    compute.finish();
    bases.finish();
    witness.finish();
  }

  Stream compute;
  Stream bases;    ///< Gathers bases from the host.
  Stream witness;  ///< Copies of the next witness.
  /// May wait, to leave the card to others, or throw, to abandon the work.
  std::function<void()> on_step;
  std::function<void(bool for_disk)> on_wait;  ///< Likewise.
  /// Without it there are no steps and no kernel is cut short: a benchmark's baseline.
  bool yields = true;

 private:
  std::array<Event, 2> ends_;
  unsigned turn_ = 0;
};

}  // namespace sealant::cuda
