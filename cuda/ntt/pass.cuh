// One pass of a transform over memory: several stages of butterflies, done in shared memory.
//
// Stage s pairs the elements whose indices differ in bit s. Its twiddle is number j, the lower s
// bits of the index in reverse order; or number 2^s + j, to work modulo x^n + 1.
#pragma once

#include "cuda/device/launch.cuh"
#include "cuda/field/memory.cuh"
#include "cuda/field/montgomery.cuh"
#include "cuda/ntt/ntt.h"

namespace sealant::cuda {

inline constexpr u32 kLogTile = 10;

enum class Transform : u8 {
  none,
  interpolate,          ///< From the roots of x^n - 1, stages downwards.
  evaluate_shifted,     ///< At the roots of x^n + 1, stages upwards.
  interpolate_shifted,  ///< Its inverse, times n.
};

/// A block takes a tile: all the rows that its stages connect, by as many adjacent columns as fill
/// it. The tile is held in bit-reversed order, where neighbouring threads share twiddles.
/// Bound by the multiplier, at one product per butterfly.
struct Pass {
  static constexpr const char* kName = "ntt";
  static constexpr u32 kThreads = 256;
  static constexpr u32 kBlocks = 4;
  static constexpr u32 kTile = 1U << kLogTile;
  using Shared = std::array<Quad, std::size_t{kQuads<Fr>} * kTile>;

  Twiddles twiddles;
  Fr* values;
  u32 first_stage;
  u32 stages;
  u32 log_columns;
  // What is done to each tile, in this order.
  Transform before = Transform::none;
  const Fr* factors = nullptr;
  Transform after = Transform::none;
  const Fr* subtrahends = nullptr;

  SEALANT_INLINE void operator()(u32 block, Shared& tile) const {
    const u32 log_groups = first_stage - log_columns;
    const u32 column = (block & ((1U << log_groups) - 1)) << log_columns;
    const u32 origin = ((block >> log_groups) << (first_stage + stages)) | column;
    each_element(origin, [&](u32 index, u32 slot) { put(tile, slot, load(values + index)); });
    SEALANT_ROLLED
    for (int half = 0; half < 2; ++half) {
      if (half == 1 && factors != nullptr) {
        each_element(origin, [&](u32 index, u32 slot) {
          put(tile, slot, get(tile, slot) * load_constant(factors + index));
        });
      }
      const Transform transform = half == 0 ? before : after;
      if (transform == Transform::evaluate_shifted) {
        run_stages<true>(tile, column, true);
      } else if (transform != Transform::none) {
        run_stages<false>(tile, column, transform == Transform::interpolate_shifted);
      }
    }
    each_element(origin, [&](u32 index, u32 slot) {
      Fr value = get(tile, slot);
      if (subtrahends != nullptr) value = value - load_constant(subtrahends + index);
      store(values + index, value);
    });
  }

  /// Eight neighbouring threads differ in a slot's top three bits, or in three of its lowest four.
  /// Either way this sends them to different banks.
  SEALANT_INLINE static u32 spread(u32 slot) {
    return slot ^ (slot >> (kLogTile - 3)) ^ (((slot >> 3) & 1) * 7);
  }
  SEALANT_INLINE static Fr get(const Shared& tile, u32 slot) {
    return load_spread<Fr, kTile>(&tile[spread(slot)]);
  }
  SEALANT_INLINE static void put(Shared& tile, u32 slot, const Fr& value) {
    store_spread<kTile>(&tile[spread(slot)], value);
  }

  /// Calls body(index in memory, slot in the tile).
  template <class Body>
  SEALANT_INLINE void each_element(u32 origin, const Body& body) const {
    const u32 log_size = stages + log_columns;
    each_thread<kThreads>([&](u32 thread) {
      SEALANT_UNROLL
      for (u32 turn = 0; turn < kTile / kThreads; ++turn) {
        const u32 i = thread + (turn * kThreads);
        if (i >> log_size != 0) break;
        body(origin | ((i >> log_columns) << first_stage) | (i & ((1U << log_columns) - 1)),
             reverse_bits(i, log_size));
      }
    });
  }

  [[nodiscard]] SEALANT_INLINE Fr twiddle(u32 number) const {
    const Fr low = load_constant(twiddles.table + (number & ((1U << twiddles.log_table) - 1)));
    const u32 high = number >> twiddles.log_table;
    return high == 0 ? low : low * load_constant(twiddles.multiples + high);
  }

  template <bool kUpwards>
  SEALANT_INLINE void run_stages(Shared& tile, u32 column, bool shifted) const {
    const u32 butterflies = (1U << (stages + log_columns)) / 2;
    const u32 reversed_column = reverse_bits(column, first_stage);
    SEALANT_ROLLED
    for (u32 turn = 0; turn < stages; ++turn) {
      const u32 stage = kUpwards ? turn : stages - 1 - turn;
      const u32 log_span = stages - 1 - stage;
      const u32 base = (reversed_column << stage) | (shifted ? 1U << (first_stage + stage) : 0);
      const u32 column_shift = first_stage - log_columns + stage;
      each_thread<kThreads>([&](u32 thread) {
        SEALANT_ROLLED
        for (u32 i = thread; i < butterflies; i += kThreads) {
          const u32 group = i >> log_span;
          const u32 slot = i + (group << log_span);
          const u32 number =
              base | ((group >> stage) << column_shift) | (group & ((1U << stage) - 1));
          butterfly<kUpwards>(tile, slot, slot + (1U << log_span), number);
        }
      });
    }
  }

  template <bool kUpwards>
  SEALANT_INLINE void butterfly(Shared& tile, u32 left, u32 right, u32 number) const {
    if constexpr (kUpwards) {
      const Fr y = twiddle(number) * get(tile, right);
      const Fr x = get(tile, left);
      put(tile, left, x + y);
      put(tile, right, x - y);
    } else if (number == 0) {
      const Fr x = get(tile, left);
      const Fr y = get(tile, right);
      put(tile, left, x + y);
      put(tile, right, x - y);
    } else {
      // Flipping the bits below the highest gives the twiddle's negated inverse.
      const Fr factor = twiddle(number ^ (0x7fffffffU >> leading_zeros(number)));
      const Fr x = get(tile, left);
      const Fr y = get(tile, right);
      put(tile, left, x + y);
      put(tile, right, factor * lazy_difference(y, x));
    }
  }
};

}  // namespace sealant::cuda
