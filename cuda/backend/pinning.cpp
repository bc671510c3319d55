#include "cuda/backend/pinning.h"

#include <chrono>
#include <condition_variable>
#include <memory>
#include <mutex>
#include <semaphore>

#include "cuda/device/runtime.h"

namespace sealant::cuda {
namespace {

using Clock = std::chrono::steady_clock;

constexpr auto kLongestPause = std::chrono::milliseconds(100);
/// A pin on a hung card must not hold up those on others.
constexpr auto kLongestQueue = std::chrono::seconds(1);

struct Turns {
  std::counting_semaphore<> places{2};
  std::mutex mutex;
  std::condition_variable resumed;
  unsigned pauses = 0;
  Clock::time_point paused_until;
};

Turns& turns() {
  static Turns all;
  return all;
}

}  // namespace

prover::Pin pin_in_turn(std::span<std::byte> memory) {
  Turns& all = turns();
  const auto leave = [](Turns* held) { held->places.release(); };
  const std::unique_ptr<Turns, decltype(leave)> place(
      all.places.try_acquire_for(kLongestQueue) ? &all : nullptr);
  std::unique_lock lock(all.mutex);
  all.resumed.wait_until(lock, Clock::time_point(all.paused_until),
                         [&] { return all.pauses == 0; });
  lock.unlock();
  return pin_memory(memory);
}

PinningPause::PinningPause() {
  Turns& all = turns();
  const std::scoped_lock lock(all.mutex);
  ++all.pauses;
  all.paused_until = Clock::now() + kLongestPause;
}

PinningPause::~PinningPause() {
  Turns& all = turns();
  const std::scoped_lock lock(all.mutex);
  --all.pauses;
  all.resumed.notify_all();
}

}  // namespace sealant::cuda
