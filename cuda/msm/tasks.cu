// From grouped entries to tasks. The host never learns how the entries fall, so it never waits.
#include <bit>

#include "cuda/device/async_copy.cuh"
#include "cuda/device/launch.cuh"
#include "cuda/msm/lists.h"

namespace sealant::cuda {
namespace {

/// One task per thread. An overlong bucket is cut at each multiple of the task length.
struct CutTasks : LightKernel {
  static constexpr const char* kName = "tasks";

  Workspace work;
  u32 buckets;
  u32 limit;

  SEALANT_INLINE void operator()(u32 task) const {
    u32 begin = 0;
    u32 end = 0;
    if (task < buckets) {
      begin = work.bucket_begin[task];
      end = work.bucket_begin[task + 1];
      if (end - begin > limit) end = ((begin / limit) + 1) * limit;
    } else {
      begin = (task - buckets) * limit;
      end = open_slot(task - buckets, begin);
    }
    work.task_begin[task] = begin;
    work.task_shortfall.current[task] = kMaxTaskLength - (end - begin);
    work.task_order.current[task] = task;
  }

  /// Returns where the slot's task ends.
  [[nodiscard]] SEALANT_INLINE u32 open_slot(u32 slot, u32 begin) const {
    work.slot_first[slot] = kNoSlot;
    if (begin >= work.bucket_begin[buckets]) return begin;
    const u32 bucket = count_below(work.bucket_begin, buckets, begin + 1) - 1;
    const u32 bucket_begin = work.bucket_begin[bucket];
    const u32 bucket_end = work.bucket_begin[bucket + 1];
    if (bucket_end - bucket_begin <= limit || bucket_begin == begin) return begin;
    work.slot_bucket[slot] = bucket;
    work.slot_first[slot] = (bucket_begin / limit) + 1;
    return smaller(begin + limit, bucket_end);
  }
};

/// A single block, with a thread per step.
struct CountSteps {
  static constexpr const char* kName = "tasks";
  static constexpr u32 kThreads = kMaxTaskLength + 1;
  static constexpr u32 kBlocks = 1;
  using Shared = std::array<u32, kThreads>;

  Workspace work;
  u32 tasks;
  u32 fewest_tasks;

  SEALANT_INLINE void operator()(u32 /*block*/, Shared& longer) const {
    each_thread<kThreads>([&](u32 step) {
      longer[step] = count_below(work.task_shortfall.current, tasks, kMaxTaskLength - step);
    });
    each_thread<kThreads>([&](u32 step) {
      u32 offset = 0;
      u32 batched = 0;
      for (u32 earlier = 0; earlier < step; ++earlier) {
        offset += round_up(longer[earlier], 32U);
        batched += longer[earlier] >= fewest_tasks ? 1 : 0;
      }
      work.steps->tasks[step] = longer[step];
      work.steps->offset[step] = offset;
      if (step == kMaxTaskLength) work.steps->count = batched < 2 ? 0 : batched;
    });
  }
};

/// Stores the entries step by step, so that a warp of tasks reads them in one line. A block has a
/// task for each thread, and turns a warp's width of their entries at a time. Bound by memory.
struct StoreByStep {
  static constexpr const char* kName = "transpose";
  static constexpr u32 kThreads = 128;
  static constexpr u32 kBlocks = 8;
  struct Run {
    u32 begin;
    u32 length;
  };
  struct Shared {
    std::array<u32, kMaxTaskLength> offsets;
    std::array<Run, kThreads> runs;
    std::array<std::array<u32, kWarp + 1>, kThreads> entries;  ///< Each row starts in a new bank.
  };

  Workspace work;
  u32 tasks;

  SEALANT_INLINE void operator()(u32 block, Shared& shared) const {
    const u32 first = block * kThreads;
    each_thread<kThreads>([&](u32 thread) {
      for (u32 step = thread; step < kMaxTaskLength; step += kThreads) {
        shared.offsets[step] = work.steps->offset[step];
      }
      const u32 place = first + thread;
      shared.runs[thread] = place >= tasks
                                ? Run{}
                                : Run{work.task_begin[work.task_order.current[place]],
                                      smaller(kMaxTaskLength - work.task_shortfall.current[place],
                                              work.steps->count)};
    });
    // The first task is the longest.
    for (u32 from = 0; from < shared.runs[0].length; from += kWarp) {
      each_thread<kThreads>([&](u32 thread) {
        const u32 step = from + (thread % kWarp);
        SEALANT_UNROLL
        for (u32 turn = 0; turn < kWarp; ++turn) {
          const u32 task = (thread / kWarp * kWarp) + turn;
          const Run run = shared.runs[task];
          if (step < run.length) {
            start_copy(&shared.entries[task][thread % kWarp],
                       work.entries.current + run.begin + step);
          }
        }
        await_copies();
      });
      each_thread<kThreads>([&](u32 thread) {
        const u32 end = smaller(shared.runs[thread].length, from + kWarp);
        for (u32 step = from; step < end; ++step) {
          work.entries.spare[shared.offsets[step] + first + thread] =
              shared.entries[thread][step - from];
        }
      });
    }
  }
};

}  // namespace

void make_tasks(Stepper& stepper, const MsmPlan& plan, Workspace& work) {
  Stream& stream = stepper.compute;
  launch_threads(stream, plan.tasks(), CutTasks{{}, work, plan.buckets(), plan.task_length});
  sort_pairs(stream, work.task_shortfall, work.task_order, plan.tasks(),
             std::bit_width(kMaxTaskLength), work.sort_scratch);
  if (plan.batch_threads != 0) {
    launch_blocks(stream, 1,
                  CountSteps{work, plan.tasks(), plan.batch_threads * kMinSumsPerInversion});
    launch_blocks(stream, divide_up(plan.tasks(), StoreByStep::kThreads),
                  StoreByStep{work, plan.tasks()});
  }
  stepper.step();
}

}  // namespace sealant::cuda
