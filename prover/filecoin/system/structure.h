// The system that computes no values, and reports the terms of each row.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "ipc/witness/format.h"
#include "prover/filecoin/hash/scalars.h"
#include "prover/filecoin/system/word.h"

namespace sealant::filecoin {

/// A variable is its index among the aux values, or among the inputs with this flag.
inline constexpr std::uint32_t kInputFlag = 1U << 31;
inline constexpr std::uint32_t kLeadingOne = kInputFlag;

struct Term {
  std::uint32_t variable;
  Fr coefficient;
};

/// A variable may have several terms. Sums merge them where both lists are in order.
struct Combination {
  std::vector<Term> terms;
};

Combination add_multiple(const Combination& sum, const Combination& x, const Fr& factor);
Combination dot(const Combination* x, const Fr* factors, std::size_t count);
Combination operator+(const Combination& x, const Combination& y);
Combination operator-(const Combination& x, const Combination& y);
Combination operator+(const Combination& x, const Fr& constant);
Combination operator-(const Combination& x, const Fr& constant);

class RowSink {
 public:
  virtual ~RowSink() = default;
  /// The sides a, b and c of the next row.
  virtual void take(const std::array<std::span<const Term>, 3>& sides) = 0;
};

class Structure {
 public:
  static constexpr std::size_t kWays = 1;
  using Num = Combination;
  using Bit = Combination;
  using Constant = Fr;
  using Word = BasicWord<WordVariables>;

  /// Words to add and subtract. It points to them, so it does not outlive its expression.
  struct Bits {
    std::array<std::pair<const Word*, bool>, 4> words_and_signs{};
    std::size_t count = 0;

    friend Bits operator+(const Bits& x, const Bits& y) { return x.joined(y, false); }
    friend Bits operator-(const Bits& x, const Bits& y) { return x.joined(y, true); }
    [[nodiscard]] Bits joined(const Bits& other, bool subtract) const;
  };

  class Sum {
   public:
    void add(const Word& word, unsigned shift);
    [[nodiscard]] const Num& total() const { return total_; }

   private:
    Num total_;
  };

  /// `before` counts what precedes this stretch of the circuit.
  Structure(RowSink& sink, witness::Shape before) : sink_(sink), counts_(before) {}
  [[nodiscard]] witness::Shape counts() const { return counts_; }
  /// What precedes each part.
  [[nodiscard]] const std::vector<witness::Shape>& parts() const { return parts_; }

  bool begins_part() {
    parts_.push_back(counts_);
    return true;
  }
  static void expect(const Num& /*x*/, const Num& /*y*/) {}

  static Bit zero() { return {}; }
  static Bit one() { return constant(kOne); }
  static Num constant(const Fr& value) { return {{{kLeadingOne, value}}}; }
  static Num packed(std::span<const Bit> bits);

  static Num number(const std::array<Fr, 1>& /*values*/) { return {}; }
  static Bit bit(const std::array<bool, 1>& /*values*/) { return {}; }
  static Num product(const Num& /*x*/, const Num& /*y*/) { return {}; }
  static Num choose(const Bit& /*condition*/, const Num& /*x*/, const Num& /*y*/) { return {}; }
  static Words integer(const Num& /*x*/) { return {}; }

  Num alloc(const Num& /*value*/) { return {{{counts_.aux++, kOne}}}; }
  Num input(const Num& /*value*/) { return {{{kInputFlag | counts_.inputs++, kOne}}}; }
  void enforce(const Num& a, const Num& b, const Num& c);

  static Bits bits(const Word& word) { return {{{{&word, false}}}, 1}; }
  Word alloc_word(std::uint32_t value, std::uint32_t places);
  std::pair<Word, Word> alloc_word_pair(std::uint32_t first, std::uint32_t second);
  void enforce_bits(const BitRows<Bits>& rows, std::uint32_t places);
  void enforce_bits(const BitRows<Bits>& first, const BitRows<Bits>& second);

 private:
  void enforce_place(const BitRows<Bits>& rows, unsigned place);

  RowSink& sink_;
  witness::Shape counts_;
  std::vector<witness::Shape> parts_;
  std::array<std::vector<Term>, 3> sides_;  ///< Of one place's row. Kept for their memory.
};

}  // namespace sealant::filecoin
