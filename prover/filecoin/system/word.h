// 32 bits of a circuit. Each is a constant, a variable, or one minus a variable.
//
// A system's Bits are 32 linear combinations, one for each place in a word: bits(word) makes them,
// and they add and subtract. enforce_bits() takes a row for each place, from the lowest. A Sum adds
// words as integers, each shifted up, and gives the total as a Num.
#pragma once

#include <array>
#include <bit>
#include <cstdint>

namespace sealant::filecoin {

inline constexpr unsigned kWordBits = 32;
inline constexpr std::uint32_t kWholeWord = ~std::uint32_t{0};

constexpr std::uint32_t low_bits(unsigned count) {
  return static_cast<std::uint32_t>((std::uint64_t{1} << count) - 1);
}

/// Which variable stands at each place.
struct WordVariables {
  static WordVariables from(auto variable_at) {
    WordVariables out;
    for (unsigned place = 0; place < kWordBits; ++place) out.at[place] = variable_at(place);
    return out;
  }
  std::uint32_t operator[](unsigned place) const { return at[place % kWordBits]; }

  std::array<std::uint32_t, kWordBits> at{};
};

/// For a system that needs only values.
struct NoVariables {
  static NoVariables from(auto /*variable_at*/) { return {}; }
  std::uint32_t operator[](unsigned /*place*/) const { return 0; }
};

template <class Variables>
struct BasicWord {
  std::uint32_t value = 0;
  std::uint32_t variable = 0;  ///< The places that are not constants.
  std::uint32_t negated = 0;   ///< Those of them that are one minus their variable.
  [[no_unique_address]] Variables variables;

  [[nodiscard]] bool is_constant() const { return variable == 0; }

  [[nodiscard]] BasicWord rotated_right(int count) const {
    return rearranged([=](std::uint32_t bits) { return std::rotr(bits, count); },
                      [=](unsigned place) { return place + count; });
  }
  [[nodiscard]] BasicWord shifted_right(unsigned count) const {
    return rearranged([=](std::uint32_t bits) { return bits >> count; },
                      [=](unsigned place) { return place + count; });
  }
  [[nodiscard]] BasicWord byte_swapped() const {
    return rearranged([](std::uint32_t bits) { return __builtin_bswap32(bits); },
                      [](unsigned place) { return place ^ 24; });
  }
  /// With constant zeros outside `places`.
  [[nodiscard]] BasicWord only(std::uint32_t places) const {
    return {value & places, variable & places, negated & places, variables};
  }

  /// This word's variables at `places`, and the other's elsewhere.
  [[nodiscard]] Variables variables_or(std::uint32_t places, const Variables& other) const {
    return Variables::from([&](unsigned place) {
      return ((places >> place) & 1) != 0 ? variables[place] : other[place];
    });
  }

 private:
  [[nodiscard]] BasicWord rearranged(auto move, auto source_of) const {
    return {move(value), move(variable), move(negated),
            Variables::from([&](unsigned place) { return variables[source_of(place)]; })};
  }
};

/// The rows a * b = c of 32 places.
template <class Bits>
struct BitRows {
  Bits a;
  Bits b;
  Bits c;
};

}  // namespace sealant::filecoin
