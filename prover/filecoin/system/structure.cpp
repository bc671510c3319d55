#include "prover/filecoin/system/structure.h"

#include <bit>

namespace sealant::filecoin {
namespace {

/// 2^i, and its negative.
const std::array<Fr, 2>& power_of_two(std::size_t i) {
  static const auto powers = [] {
    std::array<std::array<Fr, 2>, 256> table;
    Fr power = kOne;
    for (auto& signs : table) {
      signs = {power, -power};
      power = power + power;
    }
    return table;
  }();
  return powers[i];
}

/// Appends one bit of a word, times 2^shift or its negative.
void add_bit(std::vector<Term>& terms, const Structure::Word& word, unsigned place, unsigned shift,
             bool subtract) {
  const auto has = [&](std::uint32_t places) { return ((places >> place) & 1) != 0; };
  const auto add = [&](std::uint32_t variable, bool negative) {
    terms.push_back({variable, power_of_two(shift)[negative ? 1 : 0]});
  };
  if (has(word.variable) ? has(word.negated) : has(word.value)) add(kLeadingOne, subtract);
  if (has(word.variable)) add(word.variables[place], subtract != has(word.negated));
}

}  // namespace

Combination add_multiple(const Combination& sum, const Combination& x, const Fr& factor) {
  if (factor == kZero) return sum;
  Combination out;
  out.terms.reserve(sum.terms.size() + x.terms.size());
  auto old = sum.terms.begin();
  for (const Term& term : x.terms) {
    while (old != sum.terms.end() && old->variable < term.variable) out.terms.push_back(*old++);
    Fr coefficient = term.coefficient == kOne ? factor : term.coefficient * factor;
    if (old != sum.terms.end() && old->variable == term.variable) {
      coefficient = coefficient + (old++)->coefficient;
    }
    out.terms.push_back({term.variable, coefficient});
  }
  out.terms.insert(out.terms.end(), old, sum.terms.end());
  return out;
}

Combination dot(const Combination* x, const Fr* factors, std::size_t count) {
  Combination sum;
  for (std::size_t i = 0; i < count; ++i) sum = add_multiple(sum, x[i], factors[i]);
  return sum;
}

Combination operator+(const Combination& x, const Combination& y) {
  return add_multiple(x, y, kOne);
}

Combination operator-(const Combination& x, const Combination& y) {
  return add_multiple(x, y, -kOne);
}

Combination operator+(const Combination& x, const Fr& constant) {
  return add_multiple(x, Structure::one(), constant);
}

Combination operator-(const Combination& x, const Fr& constant) { return x + -constant; }

Structure::Bits Structure::Bits::joined(const Bits& other, bool subtract) const {
  Bits out = *this;
  for (const auto& [word, negative] : std::span(other.words_and_signs).first(other.count)) {
    out.words_and_signs.at(out.count++) = {word, negative != subtract};
  }
  return out;
}

void Structure::Sum::add(const Word& word, unsigned shift) {
  for (unsigned place = 0; place < kWordBits; ++place) {
    add_bit(total_.terms, word, place, shift + place, false);
  }
}

Combination Structure::packed(std::span<const Bit> bits) {
  Combination sum;
  for (std::size_t i = 0; i < bits.size(); ++i)
    sum = add_multiple(sum, bits[i], power_of_two(i)[0]);
  return sum;
}

void Structure::enforce(const Num& a, const Num& b, const Num& c) {
  sink_.take({a.terms, b.terms, c.terms});
  ++counts_.rows;
}

Structure::Word Structure::alloc_word(std::uint32_t /*value*/, std::uint32_t places) {
  const auto next = [&](unsigned place) {
    return ((places >> place) & 1) != 0 ? counts_.aux++ : 0;
  };
  return {.variable = places, .variables = WordVariables::from(next)};
}

std::pair<Structure::Word, Structure::Word> Structure::alloc_word_pair(std::uint32_t /*first*/,
                                                                       std::uint32_t /*second*/) {
  const auto every_other = [](std::uint32_t start) {
    const auto variable_at = [=](unsigned place) { return start + (2 * place); };
    return Word{.variable = kWholeWord, .variables = WordVariables::from(variable_at)};
  };
  const std::uint32_t start = std::exchange(counts_.aux, counts_.aux + (2 * kWordBits));
  return {every_other(start), every_other(start + 1)};
}

void Structure::enforce_bits(const BitRows<Bits>& rows, std::uint32_t places) {
  for (; places != 0; places &= places - 1) enforce_place(rows, std::countr_zero(places));
}

void Structure::enforce_bits(const BitRows<Bits>& first, const BitRows<Bits>& second) {
  for (unsigned place = 0; place < kWordBits; ++place) {
    enforce_place(first, place);
    enforce_place(second, place);
  }
}

void Structure::enforce_place(const BitRows<Bits>& rows, unsigned place) {
  for (std::size_t side = 0; const Bits* bits : {&rows.a, &rows.b, &rows.c}) {
    std::vector<Term>& terms = sides_[side++];
    terms.clear();
    for (const auto& [word, negative] : std::span(bits->words_and_signs).first(bits->count)) {
      add_bit(terms, *word, place, 0, negative);
    }
  }
  sink_.take({sides_[0], sides_[1], sides_[2]});
  ++counts_.rows;
}

}  // namespace sealant::filecoin
