// SHA-256, with the rows of bellperson's gadget.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "prover/filecoin/gadgets/words.h"

namespace sealant::filecoin::gadgets {

/// The first 32 bits after the point of the square or cube roots of the first primes (FIPS 180-4).
template <std::size_t kCount, unsigned kDegree>
inline constexpr std::array<std::uint32_t, kCount> kRootsOfPrimes = [] {
  __extension__ using Wide = unsigned __int128;
  std::array<std::uint32_t, kCount> fractions{};
  std::size_t found = 0;
  for (unsigned number = 2; found < kCount; ++number) {
    unsigned divisor = 2;
    while (number % divisor != 0) ++divisor;
    if (divisor < number) continue;
    Wide root = 0;
    for (Wide bit = Wide{1} << 36; bit != 0; bit >>= 1) {
      const Wide trial = root | bit;
      if (trial * trial * (kDegree == 3 ? trial : 1) <= Wide{number} << (32 * kDegree))
        root = trial;
    }
    fractions[found++] = static_cast<std::uint32_t>(root);
  }
  return fractions;
}();

inline constexpr std::size_t kShaBlockWords = 16;
inline constexpr std::size_t kShaRounds = 64;

/// x rotated two ways, and a third form of it, in exclusive or.
template <class S>
Word<S> sigma(S& s, const Word<S>& x, int first, int second, const Word<S>& third) {
  return bit_xor(s, bit_xor(s, x.rotated_right(first), x.rotated_right(second)), third);
}

template <class S>
ShaBytes<S> compress(S& s, const ShaBytes<S>& state, std::span<const Word<S>> block) {
  Adder<S> adder(s);
  std::array<Word<S>, kShaRounds> w;
  std::ranges::copy(block, w.begin());
  for (std::size_t i = kShaBlockWords; i < kShaRounds; ++i) {
    const Word<S> s0 = sigma(s, w[i - 15], 7, 18, w[i - 15].shifted_right(3));
    const Word<S> s1 = sigma(s, w[i - 2], 17, 19, w[i - 2].shifted_right(10));
    w[i] = adder.sum({w[i - 16], s0, w[i - 7], s1});
  }

  // A round's new e and a are summed only when the next round needs them. The last places of their
  // operands are for the old state, which joins them after the last round.
  auto [a, b, c, d, e, f, g, h] = state;
  std::array<Word<S>, 7> next_e;
  std::array<Word<S>, 8> next_a;
  for (std::size_t i = 0; i < kShaRounds; ++i) {
    if (i > 0) e = adder.sum(std::span(next_e).first(6));
    const Word<S> s1 = sigma(s, e, 6, 11, e.rotated_right(25));
    const Word<S> ch = choice(s, e, f, g);
    if (i > 0) a = adder.sum(std::span(next_a).first(7));
    const Word<S> s0 = sigma(s, a, 2, 13, a.rotated_right(22));
    const Word<S> maj = majority(s, a, b, c);

    const Word<S> key = {kRootsOfPrimes<kShaRounds, 3>[i]};
    next_e = {h, s1, ch, key, w[i], d, state[4]};
    next_a = {h, s1, ch, key, w[i], s0, maj, state[0]};
    h = g;
    g = f;
    f = e;
    d = c;
    c = b;
    b = a;
  }

  const ShaBytes<S> out = {adder.sum(next_a),        adder.sum({state[1], b}),
                           adder.sum({state[2], c}), adder.sum({state[3], d}),
                           adder.sum(next_e),        adder.sum({state[5], f}),
                           adder.sum({state[6], g}), adder.sum({state[7], h})};
  adder.finish_row();
  return out;
}

/// The digest, cut to an element.
template <class S>
Num<S> sha256(S& s, std::span<const ShaBytes<S>> message) {
  std::vector<Word<S>> words;
  for (const ShaBytes<S>& part : message) words.insert(words.end(), part.begin(), part.end());
  const auto length_bits = static_cast<std::uint32_t>(words.size() * kWordBits);
  words.push_back({0x80000000});
  words.resize((words.size() + 2 + kShaBlockWords - 1) / kShaBlockWords * kShaBlockWords);
  words.back() = {length_bits};

  ShaBytes<S> state;
  for (std::size_t i = 0; i < state.size(); ++i) state[i] = {kRootsOfPrimes<8, 2>[i]};
  for (std::size_t at = 0; at < words.size(); at += kShaBlockWords) {
    state = compress(s, state, std::span(words).subspan(at, kShaBlockWords));
  }
  return from_bytes(s, state);
}

}  // namespace sealant::filecoin::gadgets
