// Integers of a few words, modulo 2^(32 kWords).
//
// Each chain of carries is one statement of assembly, and nothing here loops on the GPU. With a
// statement for each word, as in carry.cuh, a kernel of the sums takes far longer to compile.
// A chain writes before it has read all its operands, so its results are marked with &.
#pragma once

#include <utility>

#include "cuda/field/carry.cuh"

namespace sealant::cuda {

template <int kWords>
struct Wide {
  u32 words[kWords];
};

template <int kValue>
using Index = std::integral_constant<int, kValue>;

template <class Body, int... kIndices>
SEALANT_INLINE void each_index(const Body& body, std::integer_sequence<int, kIndices...> /*all*/) {
  (body(Index<kIndices>()), ...);
}

/// Calls `body` with each Index below kCount.
template <int kCount, class Body>
SEALANT_INLINE void each_index(const Body& body) {
  each_index(body, std::make_integer_sequence<int, kCount>());
}

#ifdef __CUDACC__

#define SEALANT_CHAIN_OF_3(op)                                                  \
  asm(op ".cc.u32 %0, %0, %3;" op "c.cc.u32 %1, %1, %4;" op "c.u32 %2, %2, %5;" \
      : "+&r"(a.words[0]), "+&r"(a.words[1]), "+&r"(a.words[2])                 \
      : "r"(b.words[0]), "r"(b.words[1]), "r"(b.words[2]))
#define SEALANT_CHAIN_OF_4(op)                                                        \
  asm(op ".cc.u32 %0, %0, %4;" op "c.cc.u32 %1, %1, %5;" op "c.cc.u32 %2, %2, %6;" op \
         "c.u32 %3, %3, %7;"                                                          \
      : "+&r"(a.words[0]), "+&r"(a.words[1]), "+&r"(a.words[2]), "+&r"(a.words[3])    \
      : "r"(b.words[0]), "r"(b.words[1]), "r"(b.words[2]), "r"(b.words[3]))

template <int kWords>
SEALANT_INLINE Wide<kWords> operator+(Wide<kWords> a, const Wide<kWords>& b) {
  static_assert(kWords == 3 || kWords == 4);
  if constexpr (kWords == 3) SEALANT_CHAIN_OF_3("add");
  if constexpr (kWords == 4) SEALANT_CHAIN_OF_4("add");
  return a;
}

template <int kWords>
SEALANT_INLINE Wide<kWords> operator-(Wide<kWords> a, const Wide<kWords>& b) {
  static_assert(kWords == 3 || kWords == 4);
  if constexpr (kWords == 3) SEALANT_CHAIN_OF_3("sub");
  if constexpr (kWords == 4) SEALANT_CHAIN_OF_4("sub");
  return a;
}

#undef SEALANT_CHAIN_OF_3
#undef SEALANT_CHAIN_OF_4

SEALANT_INLINE Wide<3> add_with_sign(Wide<3> a, bool negative, const Wide<2>& b) {
  const u32 mask = negative ? ~0U : 0;
  asm("{.reg .u32 t; add.cc.u32 t, %5, %5;"
      "addc.cc.u32 %0, %0, %3; addc.cc.u32 %1, %1, %4; addc.u32 %2, %2, %5;}"
      : "+&r"(a.words[0]), "+&r"(a.words[1]), "+&r"(a.words[2])
      : "r"(b.words[0] ^ mask), "r"(b.words[1] ^ mask), "r"(mask));
  return a;
}

SEALANT_INLINE Wide<3> add_above(Wide<3> a, const Wide<2>& b) {
  asm("add.cc.u32 %0, %0, %2; addc.u32 %1, %1, %3;"
      : "+&r"(a.words[1]), "+&r"(a.words[2])
      : "r"(b.words[0]), "r"(b.words[1]));
  return a;
}

// The assembler joins each pair of a low and a high product into one wide multiply-add.

SEALANT_INLINE void add_product(u32& low, u32& high, u32 x, u32 y) {
  asm("mad.lo.cc.u32 %0, %2, %3, %0; madc.hi.u32 %1, %2, %3, %1;"
      : "+&r"(low), "+&r"(high)
      : "r"(x), "r"(y));
}

SEALANT_INLINE void add_product(Wide<3>& sum, u32 x, u32 y) {
  asm("mad.lo.cc.u32 %0, %3, %4, %0; madc.hi.cc.u32 %1, %3, %4, %1; addc.u32 %2, %2, 0;"
      : "+&r"(sum.words[0]), "+&r"(sum.words[1]), "+&r"(sum.words[2])
      : "r"(x), "r"(y));
}

SEALANT_INLINE void add_like_products(Wide<3>& sum, const Wide<2>& x, const Wide<2>& y) {
  asm("mad.lo.cc.u32 %0, %3, %4, %0; madc.hi.cc.u32 %1, %3, %4, %1; madc.lo.u32 %2, %5, %6, %2;"
      : "+&r"(sum.words[0]), "+&r"(sum.words[1]), "+&r"(sum.words[2])
      : "r"(x.words[0]), "r"(y.words[0]), "r"(x.words[1]), "r"(y.words[1]));
}

#else

template <int kWords>
Wide<kWords> operator+(Wide<kWords> a, const Wide<kWords>& b) {
  Carry carry;
  each_index<kWords>([&](int i) { a.words[i] = carry.add(a.words[i], b.words[i], i > 0); });
  return a;
}

template <int kWords>
Wide<kWords> operator-(Wide<kWords> a, const Wide<kWords>& b) {
  Carry carry;
  each_index<kWords>([&](int i) { a.words[i] = carry.subtract(a.words[i], b.words[i], i > 0); });
  return a;
}

/// a - b if `negative`, or else a + b.
inline Wide<3> add_with_sign(const Wide<3>& a, bool negative, const Wide<2>& b) {
  const Wide<3> whole{{b.words[0], b.words[1]}};
  return negative ? a - whole : a + whole;
}

/// a + b 2^32
inline Wide<3> add_above(const Wide<3>& a, const Wide<2>& b) {
  return a + Wide<3>{{0, b.words[0], b.words[1]}};
}

/// (high, low) += x y
inline void add_product(u32& low, u32& high, u32 x, u32 y) {
  Carry().add_product(low, high, x, y, false);
}

inline void add_product(Wide<3>& sum, u32 x, u32 y) {
  Carry carry;
  carry.add_product(sum.words[0], sum.words[1], x, y, false);
  sum.words[2] = carry.add(sum.words[2], 0, true);
}

/// Adds the product of the low words, and 2^64 times that of the high ones.
inline void add_like_products(Wide<3>& sum, const Wide<2>& x, const Wide<2>& y) {
  add_product(sum, x.words[0], y.words[0]);
  sum.words[2] += x.words[1] * y.words[1];
}

#endif

SEALANT_INLINE void add_product(Wide<2>& sum, u32 x, u32 y) {
  add_product(sum.words[0], sum.words[1], x, y);
}

template <int kWords, int kOther>
SEALANT_INLINE Wide<kWords> widened(const Wide<kOther>& a) {
  Wide<kWords> result{};
  each_index<kOther>([&](auto i) { result.words[i] = a.words[i]; });
  return result;
}

/// a + b 2^32, in one word more than either.
SEALANT_INLINE Wide<4> widening_add_above(const Wide<3>& a, const Wide<3>& b) {
  const Wide<3> upper = Wide<3>{{a.words[1], a.words[2], 0}} + b;
  return {{a.words[0], upper.words[0], upper.words[1], upper.words[2]}};
}

/// a 2^kBits, for less than a word's bits.
template <int kBits, int kWords>
SEALANT_INLINE Wide<kWords> shifted(const Wide<kWords>& a) {
  Wide<kWords> result{{a.words[0] << kBits}};
  each_index<kWords - 1>([&](auto i) {
    result.words[i + 1] = (a.words[i + 1] << kBits) | (a.words[i] >> (32 - kBits));
  });
  return result;
}

template <int kWords>
SEALANT_INLINE Wide<kWords> doubled(const Wide<kWords>& a) {
  return shifted<1>(a);
}

}  // namespace sealant::cuda
