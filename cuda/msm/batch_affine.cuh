// Affine additions that share an inversion: five products and a square each.
#pragma once

#include "cuda/curve/point.cuh"
#include "cuda/device/async_copy.cuh"
#include "cuda/device/launch.cuh"
#include "cuda/msm/workspace.h"

namespace sealant::cuda {

SEALANT_INLINE u32 base_in(u32 entry) { return entry & ~kNegated; }
SEALANT_INLINE bool is_negated(u32 entry) { return (entry & kNegated) != 0; }

/// The way from a task's sum to its next point: (dx, dy). After the last point it leads to (0, 0).
/// A warp's are interleaved.
template <class F>
class RunningSum {
 public:
  SEALANT_INLINE RunningSum(const Workspace& work, u32 place)
      : quads_(reinterpret_cast<Quad*>(work.running_sums) +
               (std::size_t{place / kWarp} * 2 * kHalf) + (place % kWarp)) {}

  SEALANT_INLINE void set_dx(const F& dx) const { store_spread<kWarp>(quads_, dx); }
  SEALANT_INLINE void set_dy(const F& dy) const { store_spread<kWarp>(quads_ + kHalf, dy); }
  /// After the last point.
  [[nodiscard]] SEALANT_INLINE Affine<F> negated_sum() const {
    return {negate_if(true, load_spread<F, kWarp>(quads_)), load_spread<F, kWarp>(quads_ + kHalf)};
  }
  /// Both elements, with a warp's width as the stride.
  [[nodiscard]] SEALANT_INLINE const Quad* quads() const { return quads_; }

 private:
  static constexpr u32 kHalf = kQuads<F> * kWarp;
  Quad* quads_;
};

/// Adds the first `steps->count` entries of every task.
///
/// Thread t owns the tasks at places t, t + threads and so on. In one sweep over them it finishes
/// step s and starts step s + 1, gathering the denominators into one product. The next sweep runs
/// the other way, and so peels that product's inverse apart. A stored dy already carries the
/// product before it. Four warps, or two in G2, share each inversion. An addition's inputs travel
/// to shared memory during the one before.
///
/// Bound by both the multiplier and memory, at 460 bytes for each addition in G1.
template <class F>
struct AddAffine {
  static constexpr const char* kName = PrimeField<F> ? "affine additions" : "affine additions, G2";
  static constexpr u32 kThreads = kBatchBlockThreads / (PrimeField<F> ? 1 : 2);
  static constexpr u32 kBlocks = kBatchThreads / kThreads;
  static constexpr u32 kWarps = kThreads / kWarp;
  static_assert(kWarps > 1 && kBatchBlockThreads % kThreads == 0);

  enum Input : u32 { kDx, kDy, kAddedX, kAddedY, kNextX, kNextY, kInputs };
  static constexpr u32 kInputQuads = kQuads<F> * kThreads;
  /// Of one task: the entry that a step adds, and the one after it.
  struct Entries {
    u32 added;
    u32 next;
  };
  struct Shared {
    std::array<Quad, std::size_t{kInputs} * kInputQuads> inputs;
    std::array<Entries, kThreads> entries;
  };

  Workspace work;
  const Affine<F>* bases;
  u32 threads;  ///< Whole blocks.
  /// This launch does the steps whose offset lies in this range.
  u32 from_offset;
  u32 to_offset;

  SEALANT_INLINE void operator()(u32 block, Shared& shared) const {
    const u32 first = block * kThreads;
    const Steps& steps = *work.steps;
    F* const products = reinterpret_cast<F*>(work.running_products) + first;
    const u32 end = count_below(steps.offset.data(), steps.count, to_offset);
    SEALANT_ROLLED
    for (u32 step = count_below(steps.offset.data(), steps.count, from_offset); step < end;
         ++step) {
      each_thread<kThreads>([&](u32 local) __attribute__((always_inline)) {
        store(products + local, step == 0
                                    ? open(first, local)
                                    : sweep(first, local, step, load(products + local), shared));
      });
      // Blocks that share a multiprocessor should choose different warps, and so schedulers.
      const u32 inverting_warp = (block + (first * kBlocks / threads)) % kWarps;
      each_thread<kThreads>([&](u32 local) {
        if (local / kWarp == inverting_warp)
          invert(products + (local % kWarp), &shared.inputs[local % kWarp]);
      });
    }
  }

  /// Inverts the products at one position of every warp, for one inversion.
  SEALANT_INLINE static void invert(F* products, Quad* scratch) {
    F all = load(products);
    SEALANT_ROLLED
    for (u32 other = kWarp; other < kThreads; other += kWarp) {
      store_spread<kThreads>(scratch + other, all);
      all = called_product(all, load(products + other));
    }
    all = inverse(all);
    SEALANT_ROLLED
    for (u32 other = kThreads - kWarp; other > 0; other -= kWarp) {
      const F product = load(products + other);
      store(products + other, called_product(all, load_spread<F, kThreads>(scratch + other)));
      all = called_product(all, product);
    }
    store(products, all);
  }

  /// The sweep of step 0, where each sum is its first point.
  [[nodiscard]] SEALANT_INLINE F open(u32 first, u32 local) const {
    const Steps& steps = *work.steps;
    F product = F::one();
    SEALANT_ROLLED
    for (u32 place = first + local; place < steps.tasks[1]; place += threads) {
      const u32 entry = work.entries.spare[place];
      const u32 next_entry = work.entries.spare[steps.offset[1] + place];
      const Affine<F> start = load_point(bases + base_in(entry));
      const Affine<F> next = load_point(bases + base_in(next_entry));
      F dx = add_up(next.x, minus(start.x));
      const F dy = add_up(F{}, with_sign(is_negated(next_entry), next.y),
                          with_sign(!is_negated(entry), start.y));
      work.spoiled[place] = may_be_zero(start.y) ? 1 : 0;
      spoil_if_special(place, dx, next.y);
      const RunningSum<F> stored(work, place);
      stored.set_dx(dx);
      stored.set_dy(called_product(product, dy));
      product = called_product(product, dx);
    }
    return product;
  }

  /// The whole block makes the same turns, which lets the loop's state stay out of the threads'
  /// registers. A thread with no task in a turn divides by one, and stores nothing.
  [[nodiscard]] SEALANT_INLINE F sweep(u32 first, u32 local, u32 step, F inverses,
                                       Shared& shared) const {
    const Steps& steps = *work.steps;
    const u32 adding = steps.tasks[step];
    const u32 going_on = step + 1 < steps.count ? steps.tasks[step + 1] : 0;
    const u32* const entries = work.entries.spare + steps.offset[step];
    Quad* const inputs = &shared.inputs[local];
    Entries& ahead = shared.entries[local];
    // Where a task has no entry, the last one read will do.
    const auto request_entries = [&](u32 place) {
      if (place < adding) start_copy(&ahead.added, entries + place);
      if (place < going_on) start_copy(&ahead.next, entries + round_up(adding, kWarp) + place);
    };
    const auto input = [inputs](Input which) {
      return load_spread<F, kThreads>(inputs + (which * kInputQuads));
    };
    const auto replace = [inputs](Input which, const F& value) {
      store_spread<kThreads>(inputs + (which * kInputQuads), value);
    };
    // Every step has several tasks for each thread.
    u32 left = divide_up(adding - first, threads);
    const bool backwards = (step & 1) != 0;
    const u32 stride = backwards ? 0 - threads : threads;
    if (backwards) first += (left - 1) * threads;
    ahead = {};
    request_entries(first + local);
    await_copies();
    fetch(first + local, ahead, inputs);
    F product = F::one();
    SEALANT_ROLLED
    for (; left > 0; --left, first += stride) {
      const u32 place = first + local;
      const bool added_negated = is_negated(ahead.added);
      const bool next_negated = is_negated(ahead.next);
      await_copies();
      if (left > 1) request_entries(place + stride);
      if (place >= going_on) {
        replace(kNextX, F{});
        replace(kNextY, F{});
        if (place >= adding) replace(kDx, F::one());
      }
      const F slope = lazy_product(input(kDy), inverses);
      inverses = lazy_product(inverses, input(kDx));
      // From the point added to the new sum.
      const F run = square_plus(slope, plus(input(kDx)), minus<3>(input(kAddedX)));
      const F dy = product_plus(slope, run, with_sign(added_negated, input(kAddedY)),
                                with_sign(next_negated, input(kNextY)));
      F dx = add_up(input(kNextX), minus(input(kAddedX)), minus(run));
      if (place < going_on) spoil_if_special(place, dx, input(kNextY));
      await_copies();
      if (left > 1) fetch(place + stride, ahead, inputs);

      const RunningSum<F> stored(work, place);
      if (place < adding) stored.set_dx(dx);
      if (place < going_on) {
        stored.set_dy(lazy_product(product, dy));
        product = lazy_product(product, dx);
      } else if (place < adding) {
        stored.set_dy(dy);
      }
    }
    return product;
  }

  /// Every thread of a warp calls this.
  SEALANT_INLINE void fetch(u32 place, Entries entries, Quad* inputs) const {
    constexpr u32 kCount = kQuads<Affine<F>>;
    const auto* const points = reinterpret_cast<const Quad*>(bases);
    start_gather<kCount, kThreads>(inputs + (kAddedX * kInputQuads), points,
                                   base_in(entries.added));
    start_gather<kCount, kThreads>(inputs + (kNextX * kInputQuads), points, base_in(entries.next));
    const Quad* const stored = RunningSum<F>(work, place).quads();
    SEALANT_UNROLL
    for (u32 i = 0; i < kCount; ++i) start_copy(inputs + (i * kThreads), stored + (i * kWarp));
  }

  /// Leaves a task to the complete formulas, and keeps it from zeroing the shared product.
  SEALANT_INLINE void spoil_if_special(u32 place, F& dx, const F& next_y) const {
    if (!may_be_zero(dx) && !may_be_zero(next_y)) return;
    work.spoiled[place] = 1;
    dx = F::one();
  }
};

}  // namespace sealant::cuda
