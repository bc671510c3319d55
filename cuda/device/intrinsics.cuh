// Single instructions of the GPU, each with its meaning in plain C++.
#pragma once

#include <algorithm>
#include <bit>
#include <cstring>

#include "cuda/device/qualifiers.h"

namespace sealant::cuda {

inline constexpr u32 kWarp = 32;

/// The widest load or store.
struct alignas(16) Quad {
  u32 x, y, z, w;
};

/// Consecutive numbers that some threads drew together, and which of them is one thread's.
struct Draw {
  u32 first;
  u32 count;
  u32 rank;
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

SEALANT_INLINE void store_bit(u32* words, u32 index, bool bit) {
  const u32 word = __ballot_sync(~0U, bit);
  if (index % kWarp == 0) words[index / kWarp] = word;
}

SEALANT_INLINE Draw draw_number(u32* counter) {
  const u32 lanes = __activemask();
  Draw draw{0, count_ones(lanes), count_ones(lanes & ((1U << (threadIdx.x % kWarp)) - 1))};
  if (draw.rank == 0) draw.first = atomicAdd(counter, draw.count);
  draw.first = __shfl_sync(lanes, draw.first, __ffs(lanes) - 1);
  return draw;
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

#else

inline u32 count_ones(u32 word) { return std::popcount(word); }
inline u32 count_ones(u64 word) { return std::popcount(word); }
inline u32 leading_zeros(u32 word) { return std::countl_zero(word); }
inline u32 swap_bytes(u32 word) { return __builtin_bswap32(word); }
inline void store_maximum(u32* target, u32 value) { *target = std::max(*target, value); }
inline std::int64_t multiply_add(int a, int b, std::int64_t c) { return (std::int64_t{a} * b) + c; }

inline u32 reverse_word(u32 word) {
  word = ((word & 0x55555555U) << 1) | ((word >> 1) & 0x55555555U);
  word = ((word & 0x33333333U) << 2) | ((word >> 2) & 0x33333333U);
  return swap_bytes(((word & 0x0f0f0f0fU) << 4) | ((word >> 4) & 0x0f0f0f0fU));
}

/// Every thread of a warp calls this, each with its own index.
inline void store_bit(u32* words, u32 index, bool bit) {
  const u32 mask = 1U << (index % kWarp);
  words[index / kWarp] = (words[index / kWarp] & ~mask) | (bit ? mask : 0);
}

/// The lanes of a warp that call this together move the counter once.
inline Draw draw_number(u32* counter) { return {(*counter)++, 1, 0}; }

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

#endif

/// The low `bits` bits of `value`, in reverse order.
SEALANT_INLINE u32 reverse_bits(u32 value, u32 bits) {
  return bits == 0 ? 0 : reverse_word(value) >> (32 - bits);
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
