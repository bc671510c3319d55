// Single instructions of the GPU, each with its meaning in plain C++.
#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <utility>

#include "cuda/device/qualifiers.h"

namespace sealant::cuda {

inline constexpr u32 kWarp = 32;

/// The widest load or store.
struct alignas(16) Quad {
  u32 x, y, z, w;
};

#ifdef __CUDACC__

SEALANT_INLINE u32 count_ones(u32 word) { return __popc(word); }
SEALANT_INLINE u32 count_ones(u64 word) { return __popcll(word); }
SEALANT_INLINE u32 leading_zeros(u32 word) { return __clz(word); }
SEALANT_INLINE u32 reverse_word(u32 word) { return __brev(word); }
SEALANT_INLINE u32 swap_bytes(u32 word) { return __byte_perm(word, 0, 0x0123); }
SEALANT_INLINE void store_maximum(u32* target, u32 value) { atomicMax(target, value); }

SEALANT_INLINE std::int64_t multiply_add(int a, int b, std::int64_t c) {
  std::int64_t sum;
  asm("mad.wide.s32 %0, %1, %2, %3;" : "=l"(sum) : "r"(a), "r"(b), "l"(c));
  return sum;
}

SEALANT_INLINE double multiply_add(double a, double b, double c) { return __fma_rn(a, b, c); }
SEALANT_INLINE float multiply_add(float a, float b, float c) { return __fmaf_rn(a, b, c); }
SEALANT_INLINE u64 bits_of(double value) { return __double_as_longlong(value); }
SEALANT_INLINE u32 bits_of(float value) { return __float_as_uint(value); }
SEALANT_INLINE float float_with_bits(u32 bits) { return __uint_as_float(bits); }

SEALANT_INLINE u64 join_words(u32 low, u32 high) {
  u64 both;
  asm("mov.b64 %0, {%1, %2};" : "=l"(both) : "r"(low), "r"(high));
  return both;
}

template <int kBits>
SEALANT_INLINE u64 add_shifted(u64 a, u64 b) {
  asm("{.reg .b64 t; shl.b64 t, %1, %2; add.u64 %0, %0, t;}" : "+l"(a) : "l"(b), "n"(kBits));
  return a;
}

template <int kBits>
SEALANT_INLINE u32 negated_sum(u32 a, u32 b) {
  u32 result;
  asm("mad.lo.u32 %0, %1, %2, %3;" : "=r"(result) : "r"(b), "n"(0 - (1U << kBits)), "r"(0 - a));
  return result;
}

// The word is the bits of a denormal number, which takes no conversion.
inline constexpr double kWordUnit = 0x1p-1074;
SEALANT_INLINE double word_as_real(u32 word) { return __hiloint2double(0, static_cast<int>(word)); }

SEALANT_INLINE u32 add_and_get_old(u32* counter, u32 amount) { return atomicAdd(counter, amount); }

SEALANT_INLINE u32 draw_numbers(u32* counter, u32 count) {
  const u32 position = threadIdx.x % kWarp;
  u32 through = count;
  SEALANT_UNROLL
  for (u32 distance = 1; distance < kWarp; distance *= 2) {
    const u32 lower = __shfl_up_sync(~0U, through, distance);
    if (position >= distance) through += lower;
  }
  const u32 first = position == kWarp - 1 ? atomicAdd(counter, through) : 0;
  return __shfl_sync(~0U, first, kWarp - 1) + through - count;
}

SEALANT_INLINE void set_bit_if(u32* words, u32 index, bool wanted) {
  const u32 word = __ballot_sync(~0U, wanted);
  if (index % kWarp == 0 && word != 0) atomicOr(words + (index / kWarp), word);
}

SEALANT_INLINE Quad load_quad(const void* source) {
  const uint4 quad = *static_cast<const uint4*>(source);
  return {quad.x, quad.y, quad.z, quad.w};
}

SEALANT_INLINE Quad load_constant_quad(const void* source) {
  const uint4 quad = __ldg(static_cast<const uint4*>(source));
  return {quad.x, quad.y, quad.z, quad.w};
}

SEALANT_INLINE void store_quad(void* target, const Quad& quad) {
  *static_cast<uint4*>(target) = make_uint4(quad.x, quad.y, quad.z, quad.w);
}

SEALANT_INLINE void store_sector_if(void* sectors, u32 index, const Quad& low, const Quad& high,
                                    bool wanted) {
  const u32 odd = index % 2;
  const auto swap = [odd](u32 of_low, u32 of_high) {
    return __shfl_xor_sync(~0U, odd != 0 ? of_low : of_high, 1);
  };
  const Quad other{swap(low.x, high.x), swap(low.y, high.y), swap(low.z, high.z),
                   swap(low.w, high.w)};
  const u32 both = __ballot_sync(~0U, wanted) >> ((index - odd) % kWarp);
  Quad* const target = static_cast<Quad*>(sectors) + (2 * std::size_t{index}) - odd;
  const Quad first = odd != 0 ? other : low;
  const Quad second = odd != 0 ? high : other;
  if ((both & 1) != 0) store_quad(target, first);
  if ((both & 2) != 0) store_quad(target + 2, second);
}

#else

inline u32 count_ones(u32 word) { return std::popcount(word); }
inline u32 count_ones(u64 word) { return std::popcount(word); }
inline u32 leading_zeros(u32 word) { return std::countl_zero(word); }
inline u32 swap_bytes(u32 word) { return __builtin_bswap32(word); }
inline void store_maximum(u32* target, u32 value) { *target = std::max(*target, value); }
inline std::int64_t multiply_add(int a, int b, std::int64_t c) { return (std::int64_t{a} * b) + c; }
/// Both round once, to the nearest.
inline double multiply_add(double a, double b, double c) { return std::fma(a, b, c); }
inline float multiply_add(float a, float b, float c) { return std::fma(a, b, c); }
inline u64 bits_of(double value) { return std::bit_cast<u64>(value); }
inline u32 bits_of(float value) { return std::bit_cast<u32>(value); }
inline float float_with_bits(u32 bits) { return std::bit_cast<float>(bits); }
inline u64 join_words(u32 low, u32 high) { return (u64{high} << 32) | low; }

/// a + b 2^kBits. The compiler would part the two operations, to reorder a longer sum.
template <int kBits>
u64 add_shifted(u64 a, u64 b) {
  return a + (b << kBits);
}

inline u32 reverse_word(u32 word) {
  word = ((word & 0x55555555U) << 1) | ((word >> 1) & 0x55555555U);
  word = ((word & 0x33333333U) << 2) | ((word >> 2) & 0x33333333U);
  return swap_bytes(((word & 0x0f0f0f0fU) << 4) | ((word >> 4) & 0x0f0f0f0fU));
}

/// Every thread of a warp calls this, with the indices of one word in order.
inline void set_bit_if(u32* words, u32 index, bool wanted) {
  if (wanted) words[index / kWarp] |= 1U << (index % kWarp);
}

/// -(a + b 2^kBits). The assembler would fold a plain negation into a later sum, whose carry is
/// then wrong where the negated part is zero.
template <int kBits>
u32 negated_sum(u32 a, u32 b) {
  return 0 - (a + (b << kBits));
}

/// The word times kWordUnit. Its products with integers are rounded alike, whatever the unit.
inline constexpr double kWordUnit = 1;
inline double word_as_real(u32 word) { return word; }

/// In one indivisible step.
inline u32 add_and_get_old(u32* counter, u32 amount) {
  return std::exchange(*counter, *counter + amount);
}

/// The first of `count` consecutive numbers. Every thread of a warp calls this, and together they
/// move the counter once.
inline u32 draw_numbers(u32* counter, u32 count) { return add_and_get_old(counter, count); }

inline Quad load_quad(const void* source) {
  Quad quad;
  std::memcpy(&quad, static_cast<const Quad*>(source), sizeof quad);
  return quad;
}

/// For memory that the running kernel does not write.
inline Quad load_constant_quad(const void* source) { return load_quad(source); }

inline void store_quad(void* target, const Quad& quad) {
  std::memcpy(static_cast<Quad*>(target), &quad, sizeof quad);
}

/// Called as set_bit_if is. Two threads write each 32-byte sector in one request, as halves take
/// twice as long.
inline void store_sector_if(void* sectors, u32 index, const Quad& low, const Quad& high,
                            bool wanted) {
  if (!wanted) return;
  Quad* const target = static_cast<Quad*>(sectors) + (2 * std::size_t{index});
  store_quad(target, low);
  store_quad(target + 1, high);
}

#endif

/// The low `bits` bits of `value`, in reverse order.
SEALANT_INLINE u32 reverse_bits(u32 value, u32 bits) {
  return bits == 0 ? 0 : reverse_word(value) >> (32 - bits);
}

SEALANT_INLINE bool has_bit(const u32* words, u32 index) {
  return ((words[index / 32] >> (index % 32)) & 1) != 0;
}

SEALANT_INLINE u32 smaller(u32 a, u32 b) { return a < b ? a : b; }
SEALANT_INLINE u32 larger(u32 a, u32 b) { return a < b ? b : a; }

/// How many of the ascending `values` are less than `bound`.
SEALANT_INLINE u32 count_below(const u32* values, u32 count, u32 bound) {
  u32 low = 0;
  while (low < count) {
    const u32 middle = low + ((count - low) / 2);
    if (values[middle] < bound) {
      low = middle + 1;
    } else {
      count = middle;
    }
  }
  return low;
}

}  // namespace sealant::cuda
