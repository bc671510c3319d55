// Gadgets on 32-bit words. A place where an operand is a constant takes no variable and no row.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <initializer_list>
#include <span>

#include "prover/filecoin/gadgets/numbers.h"
#include "prover/filecoin/system/word.h"

namespace sealant::filecoin::gadgets {

template <class S>
using Word = typename S::Word;

/// Every integer with so many bits is an element.
inline constexpr unsigned kCapacityBits = 254;

template <class S>
Word<S> private_word(S& s, std::uint32_t value, std::uint32_t places = kWholeWord) {
  static constexpr Word<S> kOnes = {kWholeWord};
  const Word<S> x = s.alloc_word(value, places);
  s.enforce_bits({S::bits(kOnes) - S::bits(x), S::bits(x), {}}, places);
  return x;
}

/// Where both operands are variables, neither is negated: SHA-256 needs no more.
template <class S>
Word<S> bit_xor(S& s, const Word<S>& x, const Word<S>& y) {
  const std::uint32_t both = x.variable & y.variable;
  const Word<S> z = s.alloc_word(x.value ^ y.value, both);
  s.enforce_bits({S::bits(x) + S::bits(x), S::bits(y), S::bits(x) + S::bits(y) - S::bits(z)}, both);

  const auto flips = [](const Word<S>& word) {
    return word.negated | (word.value & ~word.variable);
  };
  const std::uint32_t either = x.variable | y.variable;
  return {x.value ^ y.value, either, (flips(x) ^ flips(y)) & either,
          z.variables_or(both, x.variables_or(x.variable, y.variables))};
}

/// Where only one operand is negated, it is y.
template <class S>
Word<S> bit_and(S& s, const Word<S>& x, const Word<S>& y) {
  const std::uint32_t both = x.variable & y.variable;
  const Word<S> z = s.alloc_word(x.value & y.value, both);
  s.enforce_bits({S::bits(x), S::bits(y), S::bits(z)}, both);

  const std::uint32_t from_x = x.variable & ~y.variable & y.value;
  const std::uint32_t from_y = y.variable & ~x.variable & x.value;
  return {x.value & y.value, both | from_x | from_y, (x.negated & from_x) | (y.negated & from_y),
          z.variables_or(both, x.variables_or(from_x, y.variables))};
}

/// f where e is set, else g. Either all three are variables throughout, or g is a constant.
template <class S>
Word<S> choice(S& s, const Word<S>& e, const Word<S>& f, const Word<S>& g) {
  if (g.is_constant()) return bit_xor(s, bit_and(s, e, bit_xor(s, f, g)), g);
  const Word<S> out = s.alloc_word((e.value & f.value) | (~e.value & g.value), kWholeWord);
  s.enforce_bits({S::bits(f) - S::bits(g), S::bits(e), S::bits(out) - S::bits(g)}, kWholeWord);
  return out;
}

/// Either all three are variables throughout, or c is a constant.
template <class S>
Word<S> majority(S& s, const Word<S>& a, const Word<S>& b, const Word<S>& c) {
  if (c.is_constant()) return bit_xor(s, bit_and(s, bit_xor(s, a, c), bit_xor(s, b, c)), c);
  const auto [out, bc] =
      s.alloc_word_pair((a.value & (b.value ^ c.value)) | (b.value & c.value), b.value & c.value);
  s.enforce_bits({S::bits(b), S::bits(c), S::bits(bc)},
                 {S::bits(bc) + S::bits(bc) - S::bits(b) - S::bits(c), S::bits(a),
                  S::bits(bc) - S::bits(out)});
  return out;
}

/// Adds words modulo 2^32. As many sums as fit in an element share a row, each above the last.
template <class S>
class Adder {
 public:
  explicit Adder(S& s) : s_(s) {}

  Word<S> sum(std::span<const Word<S>> operands) {
    std::uint64_t total = 0;
    for (const Word<S>& operand : operands) total += operand.value;
    const auto value = static_cast<std::uint32_t>(total);
    if (std::ranges::all_of(operands, &Word<S>::is_constant)) return {value};

    const unsigned width = std::bit_width(operands.size() * std::uint64_t{kWholeWord});
    const Word<S> low = private_word(s_, value);
    const Word<S> carries = private_word(s_, static_cast<std::uint32_t>(total >> kWordBits),
                                         low_bits(width - kWordBits));
    if (used_bits_ + width >= kCapacityBits) finish_row();
    for (const Word<S>& operand : operands) operands_.add(operand, used_bits_);
    results_.add(low, used_bits_);
    results_.add(carries, used_bits_ + kWordBits);
    used_bits_ += width;
    return low;
  }
  Word<S> sum(std::initializer_list<Word<S>> operands) { return sum(std::span(operands)); }

  void finish_row() {
    if (used_bits_ > 0) enforce_equal(s_, operands_.total(), results_.total());
    operands_ = {};
    results_ = {};
    used_bits_ = 0;
  }

 private:
  S& s_;
  typename S::Sum operands_;
  typename S::Sum results_;
  unsigned used_bits_ = 0;
};

/// The integer whose digits are these words, lowest first.
template <class S>
Num<S> packed_words(std::span<const Word<S>> words) {
  typename S::Sum sum;
  for (unsigned i = 0; i < words.size(); ++i) sum.add(words[i], i * kWordBits);
  return sum.total();
}

/// 32 bytes as SHA-256 reads and writes them: in big-endian words.
template <class S>
using ShaBytes = std::array<Word<S>, 8>;

/// An element's 255 bits, with no check that they are its smallest form.
template <class S>
ShaBytes<S> to_bytes(S& s, const Num<S>& x) {
  const auto digits = std::bit_cast<std::array<std::uint32_t, 8>>(S::integer(x));
  ShaBytes<S> words;
  for (std::size_t i = 0; i < words.size(); ++i) {
    words[i] = private_word(s, digits[i], i + 1 < words.size() ? kWholeWord : low_bits(31));
  }
  s.enforce(S::zero(), S::zero(), packed_words<S>(words) - x);
  for (Word<S>& word : words) word = word.byte_swapped();
  return words;
}

/// The element of their low 254 bits.
template <class S>
Num<S> from_bytes(S& s, ShaBytes<S> words) {
  for (Word<S>& word : words) word = word.byte_swapped();
  words.back() = words.back().only(low_bits(kCapacityBits % kWordBits));
  return allocated(s, packed_words<S>(words));
}

}  // namespace sealant::filecoin::gadgets
