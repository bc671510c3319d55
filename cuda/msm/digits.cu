// From terms to digits, each of which names a bucket and a sign.
#include <algorithm>
#include <bit>

#include "cuda/device/launch.cuh"
#include "cuda/field/digits.cuh"
#include "cuda/field/memory.cuh"
#include "cuda/field/montgomery.cuh"
#include "cuda/msm/lists.h"
#include "cuda/msm/terms.cuh"

namespace sealant::cuda {
namespace {

/// A block takes `turns` terms per thread, and counts their digits in shared memory. Bound by
/// memory: 4 bytes written per window.
struct WriteDigits {
  static constexpr const char* kName = "digits";
  static constexpr u32 kThreads = 512;
  static constexpr u32 kBlocks = 3;
  static constexpr u32 kMostTurns = 32;
  using Shared = std::array<u32, kMaxBins>;

  MsmPlan plan;
  Workspace work;
  Terms terms;
  u32 base_count;
  Chunk chunk;
  u32 turns;

  SEALANT_INLINE void operator()(u32 block, Shared& counts) const {
    each_thread<kThreads>([&](u32 thread) {
      for (u32 bin = thread; bin < plan.bins(); bin += kThreads) counts[bin] = 0;
    });
    each_thread<kThreads>([&](u32 thread) {
      const u32 first = block * turns * kThreads;
      const u32 end = smaller(chunk.count, first + (turns * kThreads));
      for (u32 place = first + thread; place < end; place += kThreads) write_term(place, counts);
    });
    each_thread<kThreads>([&](u32 thread) {
      const u32 band = (block * turns * kThreads) >> plan.log_band;
      for (u32 bin = thread; bin < plan.bins(); bin += kThreads) {
        if (counts[bin] == 0) continue;
        add_and_get_old(work.bin_begin + bin, counts[bin]);
        add_and_get_old(work.band_cursors + (band * plan.bins()) + bin, counts[bin]);
      }
    });
  }

  SEALANT_INLINE void write_term(u32 place, Shared& counts) const {
    const u32 term = chunk.first + term_in_chunk(terms, chunk, place);
    const u32 variable = variable_of(terms, term);
    const u32 base = base_of(terms, term, variable);
    if (terms.density.words != nullptr) work.term_bases[place] = base;
    const auto write = [&](u32 window, bool zero, u32 bucket, bool negated) {
      work.entries.current[plan.first_digit(window) + place] =
          zero ? kZeroDigit : bucket | (negated ? kNegated : 0);
      if (!zero) add_and_get_old(&counts[bucket >> plan.log_bin()], 1);
    };
    if (terms.planes != nullptr) {
      const u32 bits = pattern(variable);
      write(0, bits == 0, bits, false);
      return;
    }
    Fr scalar = base < base_count ? load_constant(terms.scalars + variable) : Fr{};
    const Fr opposite = lazy_negative(scalar);
    const bool flipped = is_negative(wrapping_difference(opposite, scalar));
    scalar = choose(flipped, opposite, scalar);
    u32 carry = 0;
    for (u32 window = 0; window < plan.windows; ++window) {
      const u32 log_buckets = plan.log_buckets(window);
      const u32 digit = take_bits(scalar, log_buckets + 1) + carry;
      carry = digit > (1U << log_buckets) ? 1 : 0;
      const u32 size = carry != 0 ? (2U << log_buckets) - digit : digit;
      write(window, size == 0, plan.first_bucket(window) + size - 1, flipped != (carry != 0));
    }
  }

  [[nodiscard]] SEALANT_INLINE u32 pattern(u32 variable) const {
    u32 bits = 0;
    for (u32 plane = 0; plane < terms.plane_count; ++plane) {
      const u32* const set = terms.planes + (std::size_t{plane} * terms.variables.word_count);
      bits |= u32{has_bit(set, variable)} << plane;
    }
    return bits;
  }
};

}  // namespace

void write_digits(Stream& stream, const MsmPlan& plan, const Terms& terms, u32 base_count,
                  Chunk chunk, const Workspace& work) {
  stream.clear(work.bin_begin, (plan.bins() + 1) * sizeof(u32));
  stream.clear(work.band_cursors, sizeof(u32) * plan.bands() * plan.bins());
  // Few turns in a small sum, so that it has blocks for the whole card. No block has two bands.
  const u32 threads_at_once = WriteDigits::kThreads * WriteDigits::kBlocks * plan.multiprocessors;
  const u32 most = std::min(WriteDigits::kMostTurns, (1U << plan.log_band) / WriteDigits::kThreads);
  const u32 turns = std::bit_floor(std::clamp(chunk.count / (4 * threads_at_once), 1U, most));
  launch_blocks(stream, divide_up(chunk.count, turns * WriteDigits::kThreads),
                WriteDigits{plan, work, terms, base_count, chunk, turns});
}

}  // namespace sealant::cuda
