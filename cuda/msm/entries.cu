// Terms, and the entries that they put in buckets.
#include "cuda/device/launch.cuh"
#include "cuda/field/digits.cuh"
#include "cuda/field/memory.cuh"
#include "cuda/field/montgomery.cuh"
#include "cuda/msm/lists.h"

namespace sealant::cuda {
namespace {

/// The set's member with `number` members before it.
SEALANT_INLINE u32 member(const RankedBits& set, u32 number) {
  const u32 index = count_below(set.ranks, set.word_count, number + 1) - 1;
  u32 word = set.words[index];
  u32 left = number - set.ranks[index];
  u32 variable = index * 32;
  SEALANT_UNROLL
  for (u32 half = 16; half > 0; half /= 2) {
    const u32 below = count_ones(word & ((1U << half) - 1));
    if (left >= below) {
      left -= below;
      word >>= half;
      variable += half;
    }
  }
  return variable;
}

SEALANT_INLINE u32 variable_of(const Terms& terms, u32 term) {
  if (terms.variables.words != nullptr) return member(terms.variables, term);
  return terms.log_reversed != 0 ? reverse_bits(term, terms.log_reversed) : term;
}

SEALANT_INLINE u32 base_of(const Terms& terms, u32 term, u32 variable) {
  const RankedBits& set = terms.density;
  if (set.words == nullptr) return term;
  const u32 lower_bits = (1U << (variable % 32)) - 1;
  return set.ranks[variable / 32] + count_ones(set.words[variable / 32] & lower_bits);
}

/// One term per thread. Bound by memory: 8 bytes written per window.
struct WriteEntries : LightKernel {
  static constexpr const char* kName = "digits";

  MsmPlan plan;
  Terms terms;
  u32 base_count;
  Chunk chunk;
  u32* keys;
  u32* entries;
  u32* nonzero_terms;

  SEALANT_INLINE void operator()(u32 thread) const {
    // Entries can come in any order: take the terms in that of their scalars.
    const u32 local =
        terms.log_reversed != 0 ? reverse_bits(thread, 31 - leading_zeros(chunk.count)) : thread;
    const u32 variable = variable_of(terms, chunk.first + local);
    const u32 base = base_of(terms, chunk.first + local, variable);
    const u32 entry = plan.shape.resident ? base : local;
    if (terms.planes != nullptr) {
      const u32 bits = pattern(variable);
      keys[thread] = bits != 0 ? bits : plan.buckets();
      entries[thread] = entry;
      return;
    }
    const Fr scalar = base < base_count ? load_constant(terms.scalars + variable) : Fr{};
    Draw places{0, chunk.count, thread};
    if (terms.many_zeros) {
      if (is_zero(scalar)) return;
      places = draw_number(nonzero_terms);
    }
    write_digits(scalar, entry, (places.first * plan.windows) + places.rank, places.count);
  }

  [[nodiscard]] SEALANT_INLINE u32 pattern(u32 variable) const {
    u32 bits = 0;
    for (u32 plane = 0; plane < terms.plane_count; ++plane) {
      const u32 word = terms.planes[(plane * terms.variables.word_count) + (variable / 32)];
      bits |= ((word >> (variable % 32)) & 1) << plane;
    }
    return bits;
  }

  SEALANT_INLINE void write_digits(Fr scalar, u32 entry, u32 place, u32 stride) const {
    const Fr opposite = lazy_negative(scalar);
    const bool flipped = is_negative(wrapping_difference(opposite, scalar));
    scalar = choose(flipped, opposite, scalar);
    u32 carry = 0;
    u32 first_bucket = 0;
    for (u32 window = 0; window < plan.windows; ++window, place += stride) {
      const u32 log_buckets = plan.log_row + (window < plan.wide_windows ? 1 : 0);
      const u32 digit = take_bits(scalar, log_buckets + 1) + carry;
      carry = digit > (1U << log_buckets) ? 1 : 0;
      const u32 size = carry != 0 ? (2U << log_buckets) - digit : digit;
      keys[place] = size != 0 ? first_bucket + size - 1 : plan.buckets();
      entries[place] = entry | (flipped != (carry != 0) ? kNegated : 0);
      first_bucket += 1U << log_buckets;
    }
  }
};

/// One quad per thread, so that neighbours read a point in one request. Bound by the bus.
struct GatherBases : LightKernel {
  static constexpr const char* kName = "gather bases";

  Terms terms;
  u32 first_term;
  u32 point_quads;
  const Quad* bases;
  Quad* staged;

  SEALANT_INLINE void operator()(u32 quad) const {
    const u32 term = first_term + (quad / point_quads);
    const std::size_t base = base_of(terms, term, variable_of(terms, term));
    store_quad(staged + quad, load_quad(bases + (base * point_quads) + (quad % point_quads)));
  }
};

}  // namespace

void write_entries(Stream& stream, const MsmPlan& plan, const Terms& terms, u32 base_count,
                   Chunk chunk, const Workspace& work) {
  if (terms.many_zeros) stream.clear(work.nonzero_terms, sizeof(u32));
  launch_threads(stream, chunk.count,
                 WriteEntries{{},
                              plan,
                              terms,
                              base_count,
                              chunk,
                              work.keys.current,
                              work.entries.current,
                              work.nonzero_terms});
}

void gather_bases(Stream& stream, const Terms& terms, const Bases& bases, Chunk chunk,
                  std::byte* staged) {
  const auto quads = static_cast<u32>(prover::point_bytes(bases.group) / sizeof(Quad));
  launch_threads(stream, chunk.count * quads,
                 GatherBases{{},
                             terms,
                             chunk.first,
                             quads,
                             reinterpret_cast<const Quad*>(bases.host.data()),
                             reinterpret_cast<Quad*>(staged)});
}

}  // namespace sealant::cuda
