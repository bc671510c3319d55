// Gadgets on field elements and single bits. Here and in the other gadgets, the order of variables,
// of rows, and of each row's factors is fixed by Filecoin's trusted set-up.
#pragma once

#include <array>
#include <cstddef>
#include <functional>
#include <span>
#include <type_traits>
#include <vector>

#include "prover/filecoin/hash/scalars.h"

namespace sealant::filecoin::gadgets {

template <class S>
using Num = typename S::Num;
template <class S>
using Bit = typename S::Bit;

/// One for each way of a system.
template <class S, class T>
using Each = std::array<const T*, S::kWays>;

template <class T, std::size_t kWays>
auto of_each(const std::array<const T*, kWays>& items, auto get) {
  std::array<std::remove_cvref_t<std::invoke_result_t<decltype(get), const T&>>, kWays> values;
  for (std::size_t way = 0; way < kWays; ++way) values[way] = std::invoke(get, *items[way]);
  return values;
}

/// A variable that no row binds yet.
template <class S>
Num<S> private_number(S& s, const std::array<Fr, S::kWays>& values) {
  return s.alloc(S::number(values));
}

template <class S>
std::vector<Num<S>> private_numbers(S& s, std::span<const Fr> values) {
  std::vector<Num<S>> numbers;
  for (const Fr& value : values) numbers.push_back(private_number(s, {value}));
  return numbers;
}

template <class S>
void enforce_equal(S& s, const Num<S>& x, const Num<S>& y) {
  s.enforce(x, S::one(), y);
}

/// A variable, and a public input that equals it.
template <class S>
Num<S> public_number(S& s, const std::array<Fr, S::kWays>& values) {
  Num<S> x = private_number(s, values);
  enforce_equal(s, s.input(x), x);
  return x;
}

/// A variable that equals a linear combination.
template <class S>
Num<S> allocated(S& s, const Num<S>& combination) {
  Num<S> x = s.alloc(combination);
  enforce_equal(s, combination, x);
  return x;
}

/// A public input that equals a linear combination.
template <class S>
void publish(S& s, const Num<S>& combination) {
  enforce_equal(s, combination, s.input(combination));
}

/// Of two Nums, or of two Bits.
template <class S, class Value>
Value multiply(S& s, const Value& x, const Value& y) {
  Value product = s.alloc(S::product(x, y));
  s.enforce(x, y, product);
  return product;
}

template <class S>
Bit<S> private_bit(S& s, const std::array<bool, S::kWays>& values) {
  Bit<S> x = s.alloc(S::bit(values));
  s.enforce(S::one() - x, x, S::zero());
  return x;
}

/// The bits of a number that has no more than `count`, lowest first.
template <class S>
std::vector<Bit<S>> decompose(S& s, const Num<S>& x, unsigned count) {
  const Words integer = S::integer(x);
  std::vector<Bit<S>> bits;
  bits.reserve(count);
  for (unsigned i = 0; i < count; ++i) {
    bits.push_back(private_bit(s, {((integer[i / 64] >> (i % 64)) & 1) != 0}));
  }
  enforce_equal(s, S::packed(bits), x);
  return bits;
}

/// x if the condition is set, else y.
template <class S>
Num<S> pick(S& s, const Bit<S>& condition, const Num<S>& x, const Num<S>& y) {
  Num<S> picked = s.alloc(S::choose(condition, x, y));
  s.enforce(y - x, condition, y - picked);
  return picked;
}

/// The choice whose index has these bits.
template <class S>
Num<S> pick_by_index(S& s, std::vector<Num<S>> choices, std::span<const Bit<S>> index) {
  for (std::size_t bit = index.size(); bit-- > 0;) {
    const std::size_t half = std::size_t{1} << bit;
    for (std::size_t i = 0; i < half; ++i) {
      choices[i] = pick(s, index[bit], choices[half + i], choices[i]);
    }
  }
  return choices[0];
}

}  // namespace sealant::filecoin::gadgets
