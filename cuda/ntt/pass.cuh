// One pass of a transform over memory: several stages of butterflies, done in shared memory.
//
// Stage s pairs the elements whose indices differ in bit s. Its twiddle is number j, the lower s
// bits of the index in reverse order; or number 2^s + j, to work modulo x^n + 1.
#pragma once

#include "cuda/device/launch.cuh"
#include "cuda/ntt/butterfly.cuh"

namespace sealant::cuda {

enum class Transform : u8 {
  none,
  interpolate,          ///< From the roots of x^n - 1, stages downwards.
  evaluate_shifted,     ///< At the roots of x^n + 1, stages upwards.
  interpolate_shifted,  ///< Its inverse, times n.
};

struct PassPlan {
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
};

/// A block takes a tile: all the rows that its stages connect, by as many adjacent columns as fill
/// it. The tile is held in bit-reversed order, where neighbouring threads share twiddles. Its
/// values are lazy, and those in memory reduced.
/// Bound by the multiplier, at one product per butterfly.
template <class Twiddle>
struct Pass : PassPlan {
  static constexpr const char* kName = "ntt";
  static constexpr u32 kThreads = 256;
  static constexpr u32 kBlocks = 3;
  static constexpr u32 kTile = 1U << kLogTile;
  using Shared = std::array<Quad, std::size_t{kQuads<Fr>} * kTile>;

  SEALANT_INLINE void operator()(u32 block, Shared& tile) const {
    const u32 column = column_of(block);
    const u32 origin = origin_of(block);
    each_element(origin, [&](u32 index, u32 place) { put(tile, place, load(values + index)); });
    SEALANT_ROLLED
    for (int half = 0; half < 2; ++half) {
      if (half == 1 && factors != nullptr) {
        each_element(origin, [&](u32 index, u32 place) {
          put(tile, place, lazy_product(load_constant(factors + index), get(tile, place)));
        });
      }
      const Transform transform = half == 0 ? before : after;
      if (transform == Transform::evaluate_shifted) {
        run_stages<true>(tile, column, true);
      } else if (transform != Transform::none) {
        run_stages<false>(tile, column, transform == Transform::interpolate_shifted);
      }
    }
    each_element(origin, [&](u32 index, u32 place) {
      Fr value = reduce(get(tile, place));
      if (subtrahends != nullptr) value = value - load_constant(subtrahends + index);
      store(values + index, value);
    });
  }

  /// Neighbouring blocks take the same columns, so that their twiddles are in the cache.
  [[nodiscard]] SEALANT_INLINE u32 column_of(u32 block) const {
    return (block >> (twiddles.log_domain - first_stage - stages)) << log_columns;
  }
  /// The index of a tile's first element.
  [[nodiscard]] SEALANT_INLINE u32 origin_of(u32 block) const {
    return ((block << (first_stage + stages)) & ((1U << twiddles.log_domain) - 1)) |
           column_of(block);
  }

  /// Where a slot lies. Eight neighbouring threads differ in three of a slot's top three and lowest
  /// five bits, and this sends them to different banks. It is linear over exclusive or.
  SEALANT_INLINE static u32 place_of(u32 slot) {
    return slot ^ (slot >> (kLogTile - 3)) ^ ((slot >> 3) & 3) ^ ((slot >> 2) & 4);
  }
  SEALANT_INLINE static Fr get(const Shared& tile, u32 place) {
    return load_spread<Fr, kTile>(&tile[place]);
  }
  SEALANT_INLINE static void put(Shared& tile, u32 place, const Fr& value) {
    store_spread<kTile>(&tile[place], value);
  }

  /// Calls body(index in memory, place in the tile).
  template <class Body>
  SEALANT_INLINE void each_element(u32 origin, const Body& body) const {
    const u32 log_size = stages + log_columns;
    each_thread<kThreads>([&](u32 thread) {
      SEALANT_UNROLL
      for (u32 turn = 0; turn < kTile / kThreads; ++turn) {
        const u32 i = thread + (turn * kThreads);
        if (i >> log_size != 0) break;
        body(origin | ((i >> log_columns) << first_stage) | (i & ((1U << log_columns) - 1)),
             place_of(reverse_bits(i, log_size)));
      }
    });
  }

  /// Stages go in pairs, with four elements in each thread's registers. An odd one is the lowest.
  template <bool kUpwards>
  SEALANT_INLINE void run_stages(Shared& tile, u32 column, bool shifted) const {
    const u32 prefix = reverse_bits(column, first_stage) | (shifted ? 1U << first_stage : 0);
    const u32 odd = stages % 2;
    if (kUpwards && odd != 0) run_lowest_stage<kUpwards>(tile, prefix);
    SEALANT_ROLLED
    for (u32 done = odd; done < stages; done += 2) {
      run_two_stages<kUpwards>(tile, prefix, kUpwards ? done : stages + odd - 2 - done);
    }
    if (!kUpwards && odd != 0) run_lowest_stage<kUpwards>(tile, prefix);
  }

  /// The twiddle of the tile's run number `group` at one of the pass's stages.
  [[nodiscard]] SEALANT_INLINE u32 number_of(u32 prefix, u32 stage, u32 group) const {
    const u32 reversed_column = prefix | ((group >> stage) << (first_stage - log_columns));
    return (reversed_column << stage) | (group & ((1U << stage) - 1));
  }

  template <bool kUpwards>
  SEALANT_INLINE void run_lowest_stage(Shared& tile, u32 prefix) const {
    const u32 log_span = stages - 1;
    each_thread<kThreads>([&](u32 thread) {
      SEALANT_ROLLED
      for (u32 i = thread; i >> (log_span + log_columns) == 0; i += kThreads) {
        const u32 group = i >> log_span;
        const u32 left = place_of(i + (group << log_span));
        const u32 right = left ^ place_of(1U << log_span);
        const u32 number = number_of(prefix, 0, group);
        Fr x = get(tile, left);
        Fr y = get(tile, right);
        butterfly<kUpwards>(x, y, number, factor<kUpwards>(number));
        put(tile, left, x);
        put(tile, right, y);
      }
    });
  }

  template <bool kUpwards>
  SEALANT_INLINE void run_two_stages(Shared& tile, u32 prefix, u32 stage) const {
    static_assert(kTile == 4 * kThreads);
    const u32 log_span = stages - 2 - stage;
    each_thread<kThreads>([&](u32 thread) {
      if (thread >> (stages + log_columns - 2) != 0) return;
      const u32 group = thread >> log_span;
      const u32 first = place_of(thread + (3 * (group << log_span)));
      const u32 number = number_of(prefix, stage, group);
      std::array<Fr, 4> x;
      SEALANT_UNROLL
      for (u32 i = 0; i < 4; ++i) x[i] = get(tile, first ^ place_of(i << log_span));
      const auto lower_stage = [&] {
        const Twiddle shared = factor<kUpwards>(number);
        butterfly<kUpwards>(x[0], x[2], number, shared);
        butterfly<kUpwards>(x[1], x[3], number, shared);
      };
      if constexpr (kUpwards) lower_stage();
      butterfly<kUpwards>(x[0], x[1], 2 * number, factor<kUpwards>(2 * number));
      butterfly<kUpwards>(x[2], x[3], (2 * number) + 1, factor<kUpwards>((2 * number) + 1));
      if constexpr (!kUpwards) lower_stage();
      SEALANT_UNROLL
      for (u32 i = 0; i < 4; ++i) put(tile, first ^ place_of(i << log_span), x[i]);
    });
  }

  template <bool kUpwards>
  [[nodiscard]] SEALANT_INLINE Twiddle factor(u32 number) const {
    return load_twiddle<Twiddle, kUpwards>(twiddles, number);
  }
};

/// A pass of the evaluation of x d/dx of a polynomial. The lowest first ends the interpolation, and
/// takes each coefficient's Montgomery product with its degree. A kernel of its own, as Pass has no
/// register to spare.
template <class Twiddle>
struct DerivativePass : Pass<Twiddle> {
  // NOLINTNEXTLINE(bugprone-derived-method-shadowing-base-method): a launch knows the type.
  SEALANT_INLINE void operator()(u32 block, typename Pass<Twiddle>::Shared& tile) const {
    const Pass<Twiddle>& pass = *this;
    const u32 origin = pass.origin_of(block);
    pass.each_element(
        origin, [&](u32 index, u32 place) { pass.put(tile, place, load(pass.values + index)); });
    if (pass.first_stage == 0) {
      pass.template run_stages<false>(tile, 0, false);
      pass.each_element(origin, [&](u32 index, u32 place) {
        const Fr degree{{reverse_bits(index, pass.twiddles.log_domain)}};
        pass.put(tile, place, lazy_product(reduce(pass.get(tile, place)), degree));
      });
    }
    pass.template run_stages<true>(tile, pass.column_of(block), false);
    pass.each_element(origin, [&](u32 index, u32 place) {
      store(pass.values + index, reduce(pass.get(tile, place)));
    });
  }
};

}  // namespace sealant::cuda
