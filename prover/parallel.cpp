#include "prover/parallel.h"

#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/task_arena.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <future>
#include <vector>

namespace sealant::prover {

namespace {

#ifdef __SANITIZE_THREAD__
/// ThreadSanitizer cannot see how a packaged oneTBB hands work over.
constexpr bool kHasSharedThreads = false;
#else
constexpr bool kHasSharedThreads = true;
#endif

constexpr int kIdleNice = 10;
thread_local bool is_idle = false;

void on_new_threads(std::size_t count, const std::function<void(std::size_t)>& task) {
  std::atomic<std::size_t> next = 0;
  const auto work = [&, idle = is_idle] {
    is_idle = idle;
    for (std::size_t i = next++; i < count; i = next++) task(i);
  };
  std::vector<std::future<void>> threads(std::min(count, thread_count()));
  for (auto& thread : threads) thread = std::async(std::launch::async, work);
  for (auto& thread : threads) thread.get();
}

}  // namespace

std::size_t thread_count() { return tbb::this_task_arena::max_concurrency(); }

void parallel_for(std::size_t count, const std::function<void(std::size_t)>& task) {
  if (count == 1) {
    task(0);
  } else if (is_idle || !kHasSharedThreads) {
    on_new_threads(count, task);
  } else {
    // Isolated, so that a thread that waits here never picks up another caller's long task.
    tbb::this_task_arena::isolate(
        [&] { tbb::parallel_for(std::size_t{0}, count, task, tbb::simple_partitioner()); });
  }
}

void parallel_ranges(std::size_t count, std::size_t grain,
                     const std::function<void(std::size_t, std::size_t)>& task) {
  parallel_for(divide_up(count, grain),
               [&](std::size_t i) { task(i * grain, std::min(count, (i + 1) * grain)); });
}

void with_urgency(Urgency urgency, const std::function<void()>& work) {
  if (urgency == Urgency::idle) {
    // A thread cannot take its priority back, and those that it starts inherit it.
    std::async(std::launch::async, [&] {
      is_idle = true;
      setpriority(PRIO_PROCESS, static_cast<id_t>(syscall(SYS_gettid)), kIdleNice);
      work();
    }).get();
  } else if (kHasSharedThreads) {
    using Priority = tbb::task_arena::priority;
    constexpr std::array kPriorities = {Priority::low, Priority::normal, Priority::high};
    tbb::task_arena(tbb::task_arena::automatic, 1, kPriorities.at(std::size_t(urgency)))
        .execute(work);
  } else {
    work();
  }
}

}  // namespace sealant::prover
