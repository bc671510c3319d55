// The system that writes a stretch of a witness: its aux values, and the three sides of its rows.
#pragma once

#include <array>
#include <cstring>
#include <memory>
#include <mutex>
#include <span>
#include <utility>
#include <vector>

#include "prover/filecoin/system/column.h"
#include "prover/filecoin/system/evaluation.h"
#include "prover/filecoin/system/word.h"

namespace sealant::filecoin {

/// Words need a single way.
template <class Field>
class Witness : public Evaluation<Field> {
 public:
  using Evaluation<Field>::kWays;
  using Evaluation<Field>::product;
  using Num = Field;
  using Bit = Small<kWays>;
  using Word = BasicWord<NoVariables>;
  using Bits = Small<kWordBits>;

  class Sum {
   public:
    void add(const Word& word, unsigned shift) {
      parts_[shift / kWordBits] += Wide{word.value} << (shift % kWordBits);
    }
    [[nodiscard]] Fr total() const {
      std::array<std::uint32_t, 8> digits;
      Wide carry = 0;
      for (std::size_t i = 0; i < digits.size(); ++i, carry >>= kWordBits) {
        carry += parts_[i];
        digits[i] = static_cast<std::uint32_t>(carry);
      }
      return prover::from_words(std::bit_cast<Words>(digits));
    }

   private:
    __extension__ using Wide = unsigned __int128;
    std::array<Wide, 8> parts_{};
  };

  /// Of a unit that has parts, it writes only `part`.
  Witness(witness::Writer& writer, Placement aux, Placement rows, const std::stop_token& stop,
          std::size_t part = 0)
      : part_(part),
        aux_(writer, witness::Vector::aux, aux, (*staging_)[0], stop),
        a_(writer, witness::Vector::a, rows, (*staging_)[1], stop),
        b_(writer, witness::Vector::b, rows, (*staging_)[2], stop),
        c_(writer, witness::Vector::c, rows, (*staging_)[3], stop) {}

  /// Returns whether all that was expected was so.
  bool finish() && {
    for (auto* column : {&aux_, &a_, &b_, &c_}) column->flush();
    const std::scoped_lock lock(spares_.mutex);
    spares_.unused.push_back(std::move(staging_));
    return as_expected_;
  }

  bool begins_part() { return parts_begun_++ == part_; }
  void expect(const Num& x, const Num& y) {
    // Either field has one form of each value.
    if (std::memcmp(&x, &y, sizeof(Num)) != 0) as_expected_ = false;
  }

  static Num number(const std::array<Fr, kWays>& values) {
    if constexpr (kWays == 1) {
      return values[0];
    } else {
      return load_simd(values.data());
    }
  }
  static Bit bit(const std::array<bool, kWays>& values) { return std::bit_cast<Bit>(values); }
  static Bit product(Bit x, const Bit& y) {
    for (std::size_t way = 0; way < kWays; ++way) x.values[way] &= y.values[way];
    return x;
  }
  static Num choose(const Bit& condition, const Num& x, const Num& y) {
    return select(condition.values.data(), x, y);
  }
  static Words integer(const Fr& x) { return prover::to_words(x); }

  /// The sum of 2^i times bit i.
  static Num packed(std::span<const Bit> bits) {
    std::array<Fr, kWays> values;
    for (std::size_t way = 0; way < kWays; ++way) {
      Words words{};
      for (std::size_t i = 0; i < bits.size(); ++i) {
        words[i / 64] |= static_cast<std::uint64_t>(bits[i].values[way]) << (i % 64);
      }
      values[way] = prover::from_words(words);
    }
    return number(values);
  }

  template <class Value>
  Value alloc(const Value& value) {
    aux_.put(value);
    return value;
  }
  /// The public inputs are not taken from here: they are derived as a verifier would.
  static Num input(const Num& value) { return value; }

  void enforce(const auto& a, const auto& b, const auto& c) {
    a_.put(a);
    b_.put(b);
    c_.put(c);
  }

  static Bits bits(const Word& word) {
    static constexpr auto kBitsOfByte = [] {
      std::array<std::uint64_t, 256> table{};
      for (std::uint64_t byte = 0; byte < table.size(); ++byte) {
        for (unsigned bit = 0; bit < 8; ++bit) table[byte] |= ((byte >> bit) & 1) << (8 * bit);
      }
      return table;
    }();
    using Half = std::uint64_t __attribute__((vector_size(16)));
    const auto of = [&](unsigned byte) { return kBitsOfByte[(word.value >> (8 * byte)) & 0xff]; };
    const Half low = {of(0), of(1)};
    const Half high = {of(2), of(3)};
    Bits out;
    std::memcpy(out.values.data(), &low, sizeof low);
    std::memcpy(out.values.data() + sizeof low, &high, sizeof high);
    return out;
  }

  /// New variables at `places`, and zeros elsewhere.
  Word alloc_word(std::uint32_t value, std::uint32_t places) {
    const Word word = {value & places, places};
    aux_.put(bits(word), places);
    return word;
  }
  /// Two whole words, whose variables alternate.
  std::pair<Word, Word> alloc_word_pair(std::uint32_t first, std::uint32_t second) {
    const std::pair<Word, Word> words = {{first, kWholeWord}, {second, kWholeWord}};
    aux_.put(bits(words.first), bits(words.second));
    return words;
  }

  void enforce_bits(const BitRows<Bits>& rows, std::uint32_t places) {
    a_.put(rows.a, places);
    b_.put(rows.b, places);
    c_.put(rows.c, places);
  }
  /// For each place, the first's row and then the second's.
  void enforce_bits(const BitRows<Bits>& first, const BitRows<Bits>& second) {
    a_.put(first.a, second.a);
    b_.put(first.b, second.b);
    c_.put(first.c, second.c);
  }

 private:
  using Staging = std::array<typename Column<kWays>::Staging, 4>;

  /// Staging takes megabytes, so it is used again, by whichever thread comes next.
  struct Spares {
    std::mutex mutex;
    std::vector<std::unique_ptr<Staging>> unused;
  };
  static inline Spares spares_;

  static std::unique_ptr<Staging> take_staging() {
    const std::scoped_lock lock(spares_.mutex);
    if (spares_.unused.empty()) return std::make_unique_for_overwrite<Staging>();
    std::unique_ptr<Staging> staging = std::move(spares_.unused.back());
    spares_.unused.pop_back();
    return staging;
  }

  std::size_t part_;
  std::size_t parts_begun_ = 0;
  bool as_expected_ = true;
  std::unique_ptr<Staging> staging_ = take_staging();
  Column<kWays> aux_;
  Column<kWays> a_;
  Column<kWays> b_;
  Column<kWays> c_;
};

}  // namespace sealant::filecoin
