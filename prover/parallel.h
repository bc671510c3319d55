// Work on all cores.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>

namespace sealant::prover {

/// The number of threads that share the work below.
std::size_t thread_count();

/// Calls `task` with each index below `count`, and returns when all are done. If tasks throw, one
/// of their exceptions comes out and other tasks may be left undone.
void parallel_for(std::size_t count, const std::function<void(std::size_t)>& task);

/// Cuts the indices below `count` into ranges of `grain`, and calls `task(begin, end)` for each.
void parallel_ranges(std::size_t count, std::size_t grain,
                     const std::function<void(std::size_t, std::size_t)>& task);

enum class Urgency : std::uint8_t { background, normal, high, idle };

/// Runs `work`, and waits. The shared threads take the tasks of its parallel calls before those
/// of less urgent work, as soon as they finish the ones they have. Other callers are `normal`.
/// Tasks of `idle` work may be long, so it all gets threads of its own, at a lower priority.
void with_urgency(Urgency urgency, const std::function<void()>& work);

constexpr std::size_t divide_up(std::size_t count, std::size_t unit) {
  return (count + unit - 1) / unit;
}

}  // namespace sealant::prover
