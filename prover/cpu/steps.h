// Long parallel work, cut into steps between which the caller can wait or stop.
#pragma once

#include <algorithm>
#include <cstddef>
#include <functional>
#include <utility>

#include "prover/parallel.h"

namespace sealant::prover::cpu {

class Steps {
 public:
  /// Thrown when the checkpoint says no.
  struct Stopped {};

  Steps() = default;
  explicit Steps(std::function<bool()> checkpoint) : checkpoint_(std::move(checkpoint)) {}

  /// As parallel_for. `cost` is a task's work, roughly, in products of the scalar field.
  void run(std::size_t count, std::size_t cost,
           const std::function<void(std::size_t)>& task) const {
    const std::size_t per_step = thread_count() * divide_up(kStepCost, cost + 1);
    for (std::size_t first = 0; first < count; first += per_step) {
      if (checkpoint_ && !checkpoint_()) throw Stopped{};
      parallel_for(std::min(per_step, count - first), [&](std::size_t i) { task(first + i); });
    }
  }

  /// As parallel_ranges, for items that cost a few products each.
  void run_ranges(std::size_t count,
                  const std::function<void(std::size_t, std::size_t)>& task) const {
    run(divide_up(count, kGrain), 2 * kGrain,
        [&](std::size_t i) { task(i * kGrain, std::min(count, (i + 1) * kGrain)); });
  }

 private:
  static constexpr std::size_t kGrain = 1 << 12;
  /// About a tenth of a second for each thread.
  static constexpr std::size_t kStepCost = 1 << 22;

  std::function<bool()> checkpoint_;
};

}  // namespace sealant::prover::cpu
