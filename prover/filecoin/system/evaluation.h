// A gadget is written once, against a "system" that allocates variables and takes rows. There are
// three: Evaluation computes the result alone, Witness also writes every value, and Structure
// computes nothing and reports which variables stand in which row. They share these names.
//
//   Num, Bit       A linear combination whose value is any element, or is small. Both add and
//                  subtract; a Num also adds a Constant.
//   alloc(x)       A new aux variable with the value of x. input(x) makes a public one.
//   enforce(a,b,c) The row a * b = c.
//   product, choose, number, bit
//                  A value that is no linear combination, and so is good only for alloc().
//   begins_part()  Cuts a unit into parts. If it is false, the rows up to the next are left out.
//   expect(x, y)   Compares two values that differ if the vanilla proofs are damaged.
//   Word, Bits, Sum, alloc_word, enforce_bits
//                  The same for 32 bits at once: see word.h.
//
// A system with several ways runs that many copies of a gadget in step, each on its own values.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "prover/filecoin/hash/scalars.h"
#include "prover/filecoin/hash/simd.h"

namespace sealant::filecoin {

/// Integers from -7 to 7.
template <std::size_t kCount>
struct Small {
  std::array<std::int8_t, kCount> values;

  static constexpr Small all(std::int8_t value) {
    Small out;
    out.values.fill(value);
    return out;
  }

  friend Small operator+(Small x, const Small& y) {
    for (std::size_t i = 0; i < kCount; ++i) x.values[i] = std::int8_t(x.values[i] + y.values[i]);
    return x;
  }
  friend Small operator-(Small x, const Small& y) {
    for (std::size_t i = 0; i < kCount; ++i) x.values[i] = std::int8_t(x.values[i] - y.values[i]);
    return x;
  }
};

/// For Fr or SimdFr.
template <class Field>
struct Evaluation {
  static constexpr std::size_t kWays = std::is_same_v<Field, Fr> ? 1 : kSimdWays;
  using Num = Field;
  using Bit = Small<kWays>;
  using Constant = std::conditional_t<kWays == 1, Fr, SimdConstant>;

  static Bit zero() { return Bit::all(0); }
  static Bit one() { return Bit::all(1); }
  static Num constant(const Constant& value) { return broadcast(value); }
  static Num product(const Num& x, const Num& y) { return x * y; }

  static Num alloc(const Num& value) { return value; }
  static void enforce(const auto& /*a*/, const auto& /*b*/, const auto& /*c*/) {}
};

}  // namespace sealant::filecoin
