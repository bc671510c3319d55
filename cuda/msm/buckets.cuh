// The kernels behind buckets.h.
#pragma once

#include "cuda/device/launch.cuh"
#include "cuda/msm/batch_affine.cuh"
#include "cuda/msm/buckets.h"

namespace sealant::cuda {

/// Adds what batch-affine addition left of each task, or all of it, to the task's bucket or slot.
/// One task per thread, in order of length, so the threads of a warp finish together.
/// Bound by the multiplier: 10 field products per point, against 100 bytes read.
template <class F, bool kAffineBuckets>
struct AddMixed : PointKernel<F> {
  static constexpr const char* kName = PrimeField<F> ? "mixed additions" : "mixed additions, G2";
  /// In base z, a third block gains less than the registers that it takes.
  static constexpr u32 kBlocks = std::is_same_v<F, FpZ> ? 2 : PointKernel<F>::kBlocks;

  Workspace work;
  const Affine<F>* bases;
  u32 buckets;
  u32 first_place;
  bool batched;
  bool first_chunk;

  SEALANT_INLINE void operator()(u32 index) const {
    const u32 place = first_place + index;
    const u32 task = work.task_order.current[place];
    const u32 length = kMaxTaskLength - work.task_shortfall.current[place];
    const bool is_bucket = task < buckets;
    if (length == 0 && !(is_bucket && first_chunk)) return;
    Xyzz<F>* const target = is_bucket ? reinterpret_cast<Xyzz<F>*>(work.buckets) + task
                                      : reinterpret_cast<Xyzz<F>*>(work.slots) + (task - buckets);
    const bool goes_on = !kAffineBuckets && is_bucket && !first_chunk;
    PointSum<F> sum(goes_on ? load_point(target) : Xyzz<F>::identity());

    u32 done = batched && length > 1 ? smaller(length, work.steps->count) : 0;
    if (done != 0 && work.spoiled[place] != 0) done = 0;
    const u32* const entries = work.entries.current + work.task_begin[task];
    u32 entry_ahead = done < length ? entries[done] : 0;
    SEALANT_ROLLED
    for (u32 step = done == 0 ? 0 : done - 1; step < length; ++step) {
      Affine<F> point;
      const bool subtract = step < done || is_negated(entry_ahead);
      if (step < done) {
        point = RunningSum<F>(work, place).negated_sum();
      } else {
        point = load_point(bases + base_in(entry_ahead));
        if (step + 1 < length) entry_ahead = entries[step + 1];
      }
      sum.add(point, subtract);
    }
    const Xyzz<F> result = sum.result();
    if (kAffineBuckets && is_bucket) {
      // Only the longest tasks have had a mixed addition, and they share their warps.
      store_point(reinterpret_cast<Affine<F>*>(work.buckets) + task,
                  length > larger(done, 1) ? to_affine(result) : Affine<F>{result.x, result.y});
    } else {
      store_point(target, result);
    }
  }
};

inline constexpr u32 kSlotFanIn = 4;

/// One level of a tree over the slots, a node per thread. Afterwards, what a bucket has under a
/// node is summed in the first of those slots.
template <class F>
struct FoldSlots : PointKernel<F> {
  static constexpr const char* kName = "overlong buckets";

  Workspace work;
  u32 count;
  u32 child_slots;

  SEALANT_INLINE void operator()(u32 node) const {
    auto* const slots = reinterpret_cast<Xyzz<F>*>(work.slots);
    const u32 begin = node * kSlotFanIn * child_slots;
    const u32 end = smaller(count, begin + (kSlotFanIn * child_slots));
    SEALANT_ROLLED
    for (u32 slot = begin + child_slots; slot < end; slot += child_slots) {
      const u32 first = work.slot_first[slot];
      if (first < slot) add_stored(slots + larger(first, begin), slots + slot);
    }
  }
};

template <class F>
struct AddSlots : PointKernel<F> {
  static constexpr const char* kName = "overlong buckets";

  Workspace work;
  bool affine_buckets;

  SEALANT_INLINE void operator()(u32 slot) const {
    if (work.slot_first[slot] != slot) return;
    Xyzz<F>* const rest = reinterpret_cast<Xyzz<F>*>(work.slots) + slot;
    if (!affine_buckets) {
      add_stored(reinterpret_cast<Xyzz<F>*>(work.buckets) + work.slot_bucket[slot], rest);
      return;
    }
    Affine<F>* const bucket = reinterpret_cast<Affine<F>*>(work.buckets) + work.slot_bucket[slot];
    PointSum<F> sum(load_point(rest));
    sum.add({load(&bucket->x), load(&bucket->y)});
    store_point(bucket, to_affine(sum.result()));
  }
};

/// Folds the upper half of each run of a row onto its lower half, an addition per thread. The run
/// at the row's start leaves its upper half behind as a new run: the buckets with that bit set.
/// In the end bucket 2^k holds the sum for bit k. Two additions a bucket in all, at depth log_row.
template <class F>
struct FoldRows : PointKernel<F> {
  static constexpr const char* kName = PrimeField<F> ? "bucket reduction" : "bucket reduction, G2";

  Xyzz<F>* buckets;
  u32 log_row;
  u32 log_half;

  SEALANT_INLINE void operator()(u32 index) const {
    const u32 runs = log_row - log_half;
    const u32 row = (index >> log_half) / runs;
    const u32 run = (index >> log_half) % runs;
    const u32 start = (row << log_row) + (run == 0 ? 0 : 1U << (log_half + run));
    Xyzz<F>* const target = buckets + start + (index & ((1U << log_half) - 1));
    add_stored(target, target + (std::size_t{1} << log_half));
  }
};

template <class F>
struct ExportSums : PointKernel<F> {
  static constexpr const char* kName = FoldRows<F>::kName;
  using Exported = Jacobian<std::conditional_t<PrimeField<F>, Fp, Fp2>>;

  const Xyzz<F>* buckets;
  u32 log_row;
  Exported* sums;

  SEALANT_INLINE void operator()(u32 index) const {
    const u32 row = index / (log_row + 1);
    const u32 bit = index % (log_row + 1);
    const u32 bucket = (row << log_row) + (bit < log_row ? 1U << bit : 0);
    const Jacobian<F> sum = to_jacobian(load_point(buckets + bucket));
    sums[index] = {to_montgomery(sum.x), to_montgomery(sum.y), to_montgomery(sum.z)};
  }
};

template <class F>
void Buckets<F>::accumulate(Stepper& stepper, const MsmPlan& plan, const Workspace& work,
                            const std::byte* bases, bool first) {
  const u32 step_entries =
      !stepper.yields ? 1U << 31 : plan.multiprocessors * step_additions(plan.shape.group);
  const auto* const points = reinterpret_cast<const Affine<F>*>(bases);
  const bool batched = plan.batch_threads != 0;
  const u32 stored_entries = plan.entries() + (kWarp * kMaxTaskLength);
  for (u32 from = 0; batched && from < stored_entries; from += step_entries) {
    launch_blocks(stepper.compute, plan.batch_threads / AddAffine<F>::kThreads,
                  AddAffine<F>{work, points, plan.batch_threads, from, from + step_entries});
    if (from + step_entries < plan.entries()) stepper.step();
  }
  const u32 step_tasks =
      divide_up(plan.tasks(), batched ? 1 : divide_up(plan.entries(), step_entries));
  for (u32 from = 0; from < plan.tasks(); from += step_tasks) {
    if (from != 0) stepper.step();
    const auto launch = [&]<bool kAffineBuckets>() {
      launch_threads(
          stepper.compute, std::min(step_tasks, plan.tasks() - from),
          AddMixed<F, kAffineBuckets>{{}, work, points, plan.buckets(), from, batched, first});
    };
    plan.by_strips ? launch.template operator()<true>() : launch.template operator()<false>();
  }
  for (u32 child = 1; child < plan.slots(); child *= kSlotFanIn) {
    launch_threads(stepper.compute, divide_up(plan.slots(), child * kSlotFanIn),
                   FoldSlots<F>{{}, work, plan.slots(), child});
  }
  launch_threads(stepper.compute, plan.slots(), AddSlots<F>{{}, work, plan.by_strips});
}

template <class F>
void Buckets<F>::reduce(Stepper& stepper, const MsmPlan& plan, const Workspace& work,
                        std::byte* sums) {
  auto* const buckets = reinterpret_cast<Xyzz<F>*>(work.buckets);
  for (u32 log_half = plan.log_row; log_half-- > 0;) {
    launch_threads(stepper.compute, (plan.rows() * (plan.log_row - log_half)) << log_half,
                   FoldRows<F>{{}, buckets, plan.log_row, log_half});
  }
  auto* const exported = reinterpret_cast<ExportSums<F>::Exported*>(sums);
  launch_threads(stepper.compute, plan.rows() * (plan.log_row + 1),
                 ExportSums<F>{{}, buckets, plan.log_row, exported});
}

}  // namespace sealant::cuda
