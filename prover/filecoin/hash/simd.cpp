// Only this file is compiled for AVX-512. It uses no inline function of another file, as the linker
// could hand its copy of one to code that runs on any processor. The tests also compile it with
// SEALANT_EMULATED_SIMD, which spells out the two multiply instructions.
#include "prover/filecoin/hash/simd.h"

#ifndef SEALANT_EMULATED_SIMD
#include <immintrin.h>
#endif

#include <cstring>

namespace sealant::filecoin {
namespace {

using Limb = std::uint64_t __attribute__((vector_size(64)));
using SignedLimb = std::int64_t __attribute__((vector_size(64)));

constexpr std::size_t kLimbs = kSimdLimbs;
constexpr std::uint64_t kMask = (std::uint64_t{1} << 52) - 1;
constexpr std::uint64_t kModulusLimbs[kLimbs] = {0xfffff00000001, 0x02fffe5bfefff, 0x9a1d80553bda4,
                                                 0x7d483339d8080, 0x073eda753299d};
/// -1 / modulus, modulo 2^52.
constexpr std::uint64_t kNegatedInverse = 0xffffeffffffff;

/// Adds the low or the high 52 bits of the product of the low 52 bits of x and y.
template <bool kHigh>
Limb multiply_add(Limb sum, Limb x, Limb y) {
#ifdef SEALANT_EMULATED_SIMD
  __extension__ using Wide = unsigned __int128;
  for (std::size_t way = 0; way < kSimdWays; ++way) {
    const Wide product = Wide{x[way] & kMask} * (y[way] & kMask);
    sum[way] += static_cast<std::uint64_t>(kHigh ? product >> 52 : product & kMask);
  }
  return sum;
#else
  const auto raw = [](Limb limb) { return reinterpret_cast<__m512i>(limb); };
  return reinterpret_cast<Limb>(kHigh ? _mm512_madd52hi_epu64(raw(sum), raw(x), raw(y))
                                      : _mm512_madd52lo_epu64(raw(sum), raw(x), raw(y)));
#endif
}

Limb all_ways(std::uint64_t value) { return Limb{} + value; }

struct Number {
  Limb limbs[kLimbs];
};

/// Limbs of any size, before the reduction.
struct Product {
  Limb limbs[2 * kLimbs] = {};
};

[[gnu::always_inline]] inline Number number(const SimdFr& x) {
  Number out;
  for (std::size_t i = 0; i < kLimbs; ++i) std::memcpy(&out.limbs[i], x.limbs[i], sizeof(Limb));
  return out;
}

[[gnu::always_inline]] inline Number number(const std::uint64_t* limbs) {
  Number out;
  for (std::size_t i = 0; i < kLimbs; ++i) out.limbs[i] = all_ways(limbs[i]);
  return out;
}

[[gnu::always_inline]] inline SimdFr result(const Number& x) {
  SimdFr out;
  for (std::size_t i = 0; i < kLimbs; ++i) std::memcpy(out.limbs[i], &x.limbs[i], sizeof(Limb));
  return out;
}

/// Limb by limb, with no carries.
[[gnu::always_inline]] inline Number plus(Number x, const Number& y) {
  for (std::size_t i = 0; i < kLimbs; ++i) x.limbs[i] += y.limbs[i];
  return x;
}

[[gnu::always_inline]] inline Number minus(Number x, const Number& y) {
  for (std::size_t i = 0; i < kLimbs; ++i) x.limbs[i] -= y.limbs[i];
  return x;
}

/// Leaves the sign in the top limb.
[[gnu::always_inline]] inline Number carried(Number x) {
  for (std::size_t i = 0; i + 1 < kLimbs; ++i) {
    x.limbs[i + 1] += reinterpret_cast<Limb>(reinterpret_cast<SignedLimb>(x.limbs[i]) >> 52);
    x.limbs[i] &= kMask;
  }
  return x;
}

/// For a value below twice the modulus.
[[gnu::always_inline]] inline Number reduced(const Number& x) {
  const Number kept = carried(x);
  Number less = carried(minus(x, number(kModulusLimbs)));
  const auto negative = reinterpret_cast<SignedLimb>(less.limbs[kLimbs - 1]) < 0;
  for (std::size_t i = 0; i < kLimbs; ++i) less.limbs[i] = negative ? kept.limbs[i] : less.limbs[i];
  return less;
}

[[gnu::always_inline]] inline Number difference(const Number& x, const Number& y) {
  return reduced(plus(minus(x, y), number(kModulusLimbs)));
}

/// sum += factor * y * 2^(52 * place)
[[gnu::always_inline]] inline void add_row(Product& sum, std::size_t place, Limb factor,
                                           const Number& y) {
#pragma GCC unroll 5
  for (std::size_t j = 0; j < kLimbs; ++j) {
    sum.limbs[place + j] = multiply_add<false>(sum.limbs[place + j], factor, y.limbs[j]);
    sum.limbs[place + j + 1] = multiply_add<true>(sum.limbs[place + j + 1], factor, y.limbs[j]);
  }
}

[[gnu::always_inline]] inline void add_product(Product& sum, const Number& x, const Number& y) {
#pragma GCC unroll 5
  for (std::size_t i = 0; i < kLimbs; ++i) add_row(sum, i, x.limbs[i], y);
}

/// Divides by 2^260 in the field. The sum is below 35 times the modulus squared.
[[gnu::always_inline]] inline Number montgomery_reduced(Product sum) {
#pragma GCC unroll 5
  for (std::size_t i = 0; i < kLimbs; ++i) {
    const Limb multiple = multiply_add<false>(Limb{}, sum.limbs[i], all_ways(kNegatedInverse));
    add_row(sum, i, multiple, number(kModulusLimbs));
    sum.limbs[i + 1] += sum.limbs[i] >> 52;
  }
  Number high;
  for (std::size_t i = 0; i < kLimbs; ++i) high.limbs[i] = sum.limbs[kLimbs + i];
  return reduced(high);
}

/// Four 64-bit words as five limbs, in integers or in vectors.
template <class T>
[[gnu::always_inline]] inline void cut(const T* words, T* limbs) {
  limbs[0] = words[0] & kMask;
  for (unsigned i = 1; i < 4; ++i) {
    limbs[i] = ((words[i - 1] >> (64 - (12 * i))) | (words[i] << (12 * i))) & kMask;
  }
  limbs[4] = words[3] >> 16;
}

}  // namespace

bool processor_has_simd() {
#ifdef SEALANT_EMULATED_SIMD
  return true;
#else
  return __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512ifma");
#endif
}

SimdConstant::SimdConstant(const Fr& value) {
  Fr times_16;
  blst_fr_lshift(&times_16, &value, 4);
  cut(value.l, limbs);
  cut(times_16.l, limbs_times_16);
}

SimdFr load_simd(const Fr* values) {
  Limb words[4] = {};
  for (std::size_t i = 0; i < 4; ++i) {
    for (std::size_t way = 0; way < kSimdWays; ++way) words[i][way] = values[way].l[i];
  }
  Number x;
  cut(words, x.limbs);
  return result(x);
}

SimdFr broadcast(const SimdConstant& value) { return result(number(value.limbs)); }

void store_simd(const SimdFr& x, Fr* out, std::size_t stride) {
  const Number in = number(x);
  Limb words[4];
  for (unsigned i = 0; i < 4; ++i) {
    words[i] = (in.limbs[i] >> (12 * i)) | (in.limbs[i + 1] << (52 - (12 * i)));
  }
  // From the words 0 and 1, and 2 and 3, of four ways, to those ways' elements.
  const auto store_four = [&](Limb low, Limb high, Fr* to) {
    const Limb pairs[2] = {__builtin_shufflevector(low, high, 0, 1, 8, 9, 2, 3, 10, 11),
                           __builtin_shufflevector(low, high, 4, 5, 12, 13, 6, 7, 14, 15)};
    for (std::size_t i = 0; i < 2; ++i) {
      const auto first = __builtin_shufflevector(pairs[i], pairs[i], 0, 1, 2, 3);
      const auto second = __builtin_shufflevector(pairs[i], pairs[i], 4, 5, 6, 7);
      std::memcpy(to + (2 * i * stride), &first, sizeof(Fr));
      std::memcpy(to + ((2 * i + 1) * stride), &second, sizeof(Fr));
    }
  };
  store_four(__builtin_shufflevector(words[0], words[1], 0, 8, 1, 9, 2, 10, 3, 11),
             __builtin_shufflevector(words[2], words[3], 0, 8, 1, 9, 2, 10, 3, 11), out);
  store_four(__builtin_shufflevector(words[0], words[1], 4, 12, 5, 13, 6, 14, 7, 15),
             __builtin_shufflevector(words[2], words[3], 4, 12, 5, 13, 6, 14, 7, 15),
             out + (4 * stride));
}

SimdFr operator+(const SimdFr& x, const SimdFr& y) {
  return result(reduced(plus(number(x), number(y))));
}

SimdFr operator-(const SimdFr& x, const SimdFr& y) {
  return result(difference(number(x), number(y)));
}

SimdFr operator+(const SimdFr& x, const SimdConstant& y) {
  return result(reduced(plus(number(x), number(y.limbs))));
}

SimdFr operator-(const SimdFr& x, const SimdConstant& y) {
  return result(difference(number(x), number(y.limbs)));
}

SimdFr operator*(const SimdFr& x, const SimdFr& y) {
  // The multiplier ignores what the shift leaves above bit 52.
  const Number plain = number(y);
  Number times_16;
  for (std::size_t i = 0; i < kLimbs; ++i) {
    times_16.limbs[i] = (plain.limbs[i] << 4) | (i == 0 ? Limb{} : plain.limbs[i - 1] >> 48);
  }
  Product sum;
  add_product(sum, number(x), times_16);
  return result(montgomery_reduced(sum));
}

SimdFr add_multiple(const SimdFr& sum, const SimdFr& x, const SimdConstant& factor) {
  Product product;
  add_product(product, number(x), number(factor.limbs_times_16));
  return result(reduced(plus(number(sum), montgomery_reduced(product))));
}

SimdFr dot(const SimdFr* x, const SimdConstant* factors, std::size_t count) {
  Product sum;
  for (std::size_t i = 0; i < count; ++i) {
    add_product(sum, number(x[i]), number(factors[i].limbs_times_16));
  }
  return result(montgomery_reduced(sum));
}

SimdFr select(const std::int8_t* conditions, const SimdFr& x, const SimdFr& y) {
  SignedLimb chosen = {};
  for (std::size_t way = 0; way < kSimdWays; ++way) chosen[way] = conditions[way] != 0;
  const Number first = number(x);
  Number out = number(y);
  for (std::size_t i = 0; i < kLimbs; ++i) {
    out.limbs[i] = chosen != 0 ? first.limbs[i] : out.limbs[i];
  }
  return result(out);
}

}  // namespace sealant::filecoin
