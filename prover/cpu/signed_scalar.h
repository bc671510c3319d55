// A scalar as a sign and a magnitude, to be read in signed digits.
#pragma once

#include <bit>
#include <cstdint>

#include "prover/field.h"

namespace sealant::prover::cpu {

/// The representative between -r/2 and r/2, so that small negative values are short too.
class SignedScalar {
 public:
  SignedScalar() = default;

  explicit SignedScalar(const Fr& value) {
    if (value == kZero) return;
    if (value == kOne) {
      words_[0] = 1;
      return;
    }
    words_ = to_words(value);
    if (words_[3] <= kModulus[3] / 2) return;
    bool borrow = false;
    for (std::size_t i = 0; i < words_.size(); ++i) {
      const std::uint64_t word = words_[i];
      words_[i] = kModulus[i] - word - (borrow ? 1 : 0);
      borrow = kModulus[i] < word || (kModulus[i] == word && borrow);
    }
    words_[3] |= kSign;
  }

  /// How many digits of `width` bits hold a magnitude of so many bits, and a carry.
  static constexpr unsigned digit_count(unsigned width, unsigned bits = 254) {
    return (bits + width) / width;
  }

  /// Of the magnitude.
  [[nodiscard]] unsigned bits() const {
    for (unsigned word = 4; word-- > 0;) {
      if (const std::uint64_t value = word == 3 ? words_[3] & ~kSign : words_[word])
        return (64 * word) + std::bit_width(value);
    }
    return 0;
  }

  [[nodiscard]] bool is_zero() const { return equals(0); }
  [[nodiscard]] bool is_one() const { return equals(1); }

  /// The scalar is the sum of digit(i, width) * 2^(i * width). A digit's magnitude is at most
  /// 2^(width - 1). Booth's recoding: no digit depends on another.
  [[nodiscard]] std::int32_t digit(unsigned index, unsigned width) const {
    const std::uint64_t from_carry = index == 0 ? words_[0] << 1 : bits_from((index * width) - 1);
    const auto window = static_cast<std::int32_t>(from_carry & ((2U << width) - 1));
    const std::int32_t digit = ((window + 1) >> 1) - ((window >> width) << width);
    return (words_[3] & kSign) != 0 ? -digit : digit;
  }

 private:
  static constexpr std::uint64_t kSign = std::uint64_t{1} << 63;

  [[nodiscard]] bool equals(std::uint64_t small) const {
    return ((words_[0] ^ small) | words_[1] | words_[2] | words_[3]) == 0;
  }

  [[nodiscard]] std::uint64_t bits_from(unsigned bit) const {
    const unsigned word = bit / 64;
    const unsigned shift = bit % 64;
    if (word == 3) return (words_[3] & ~kSign) >> shift;
    return (words_[word] >> shift) | (words_[word + 1] << 1 << (63 - shift));
  }

  Words words_{};
};

}  // namespace sealant::prover::cpu
