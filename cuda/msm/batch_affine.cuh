// Affine additions that share an inversion: five products and a square each.
#pragma once

#include "cuda/curve/point.cuh"
#include "cuda/msm/workspace.h"

namespace sealant::cuda {

template <class F>
SEALANT_INLINE Affine<F> load_entry(const Affine<F>* bases, u32 entry) {
  const Affine<F> point = load_point(bases + (entry & ~kNegated));
  return {point.x, negate_if((entry & kNegated) != 0, point.y)};
}

/// A task's two field elements, interleaved with those of its warp.
template <class F>
class RunningSum {
 public:
  SEALANT_INLINE RunningSum(const Workspace& work, u32 place)
      : quads_(reinterpret_cast<Quad*>(work.running_sums) +
               (std::size_t{place / kWarp} * 2 * kHalf) + (place % kWarp)) {}

  [[nodiscard]] SEALANT_INLINE F x() const { return load_spread<F, kWarp>(quads_); }
  /// The sum's y at the end; until then, the numerator of its next slope.
  [[nodiscard]] SEALANT_INLINE F y() const { return load_spread<F, kWarp>(quads_ + kHalf); }
  SEALANT_INLINE void set_x(const F& x) const { store_spread<kWarp>(quads_, x); }
  SEALANT_INLINE void set_y(const F& y) const { store_spread<kWarp>(quads_ + kHalf, y); }

 private:
  static constexpr u32 kHalf = kQuads<F> * kWarp;
  Quad* quads_;
};

/// Adds the first `steps->count` entries of every task.
///
/// Thread t owns the tasks at places t, t + threads and so on. In one sweep over them it finishes
/// step s and starts step s + 1, gathering the denominators into one product. The next sweep runs
/// the other way, and so peels that product's inverse apart. A stored numerator already carries
/// the product before it, so that the sum's y is never stored.
///
/// Bound by the multiplier on a card with fast memory, at 460 bytes for each addition in G1.
template <class F>
struct AddAffine {
  static constexpr const char* kName = PrimeField<F> ? "affine additions" : "affine additions, G2";
  static constexpr u32 kThreads =
      tuning_of(PrimeField<F> ? prover::Group::g1 : prover::Group::g2).batch_threads;
  static constexpr u32 kBlocks = 1;

  Workspace work;
  const Affine<F>* bases;
  u32 threads;
  /// This launch does the steps whose offset lies in this range.
  u32 from_offset;
  u32 to_offset;

  SEALANT_INLINE void operator()(u32 thread) const {
    const Steps& steps = *work.steps;
    F* const kept = reinterpret_cast<F*>(work.running_products) + thread;
    const u32 end = count_below(steps.offset.data(), steps.count, to_offset);
    SEALANT_ROLLED
    for (u32 step = count_below(steps.offset.data(), steps.count, from_offset); step < end;
         ++step) {
      store(kept, sweep(thread, step, step == 0 ? F{} : inverse(reduce(load(kept)))));
    }
  }

  [[nodiscard]] SEALANT_INLINE F sweep(u32 thread, u32 step, F inverses) const {
    const Steps& steps = *work.steps;
    const u32* const entries = work.entries.spare + steps.offset[step];
    const u32* const next_entries = work.entries.spare + steps.offset[step + 1];
    const u32 going_on = step + 1 < steps.count ? steps.tasks[step + 1] : 0;
    // Every step has several tasks for each thread.
    u32 left = divide_up(steps.tasks[larger(step, 1)] - thread, threads);
    const bool backwards = (step & 1) != 0;
    const u32 stride = backwards ? 0 - threads : threads;
    u32 place = backwards ? thread + ((left - 1) * threads) : thread;
    u32 entry_ahead = entries[place];
    F product = F::one();
    SEALANT_ROLLED
    for (; left > 0; --left, place += stride) {
      const RunningSum<F> stored(work, place);
      const u32 entry = entry_ahead;
      const u32 next_entry = place < going_on ? next_entries[place] : 0;
      if (left > 1) entry_ahead = entries[place + stride];

      Affine<F> sum;
      if (step == 0) {
        sum = load_entry(bases, entry);
        work.spoiled[place] = is_zero(sum.y) ? 1 : 0;
      } else {
        const F slope = lazy_product(stored.y(), inverses);
        const F x = stored.x();
        const Affine<F> added = load_entry(bases, entry);
        inverses = lazy_product(inverses, nonzero(added.x - x));
        sum.x = square(slope) - x - added.x;
        sum.y = (slope * lazy_difference(added.x, sum.x)) - added.y;
      }

      stored.set_x(sum.x);
      if (place < going_on) {
        const Affine<F> next = load_entry(bases, next_entry);
        const F dx = next.x - sum.x;
        if (is_zero(dx) || is_zero(next.y)) work.spoiled[place] = 1;
        stored.set_y(lazy_product(product, lazy_difference(next.y, sum.y)));
        product = lazy_product(product, nonzero(dx));
      } else {
        stored.set_y(sum.y);
      }
    }
    return product;
  }

  /// Keeps a spoiled task from zeroing the product that it shares with others.
  SEALANT_INLINE static F nonzero(F value) {
    const u32 bit = is_zero(value) ? 1 : 0;
    if constexpr (PrimeField<F>) {
      value.limbs[0] |= bit;
    } else {
      value.c0.limbs[0] |= bit;
    }
    return value;
  }
};

}  // namespace sealant::cuda
