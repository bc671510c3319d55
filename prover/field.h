// Arithmetic in the scalar field, written as mathematics.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "prover/curve.h"

namespace sealant::prover {

/// A 256-bit integer, lowest word first.
using Words = std::array<std::uint64_t, 4>;

/// The order of both groups.
inline constexpr Words kModulus = {0xffffffff00000001, 0x53bda402fffe5bfe, 0x3339d80809a1d805,
                                   0x73eda753299d7d48};
inline constexpr Fr kZero = {};
inline constexpr Fr kOne = {
    {0x00000001fffffffe, 0x5884b7fa00034802, 0x998c4fefecbc4ff5, 0x1824b159acc5056f}};

inline Fr operator+(const Fr& x, const Fr& y) {
  Fr sum;
  blst_fr_add(&sum, &x, &y);
  return sum;
}

inline Fr operator-(const Fr& x, const Fr& y) {
  Fr difference;
  blst_fr_sub(&difference, &x, &y);
  return difference;
}

inline Fr operator*(const Fr& x, const Fr& y) {
  Fr product;
  blst_fr_mul(&product, &x, &y);
  return product;
}

inline Fr operator-(const Fr& x) { return kZero - x; }

inline bool operator==(const Fr& x, const Fr& y) {
  return ((x.l[0] ^ y.l[0]) | (x.l[1] ^ y.l[1]) | (x.l[2] ^ y.l[2]) | (x.l[3] ^ y.l[3])) == 0;
}

/// Whether the integer is below the modulus.
bool is_reduced(const Words& words);
bool is_reduced(const Fr& x);

/// Into and out of Montgomery form. `words` is reduced.
Fr from_words(const Words& words);
Words to_words(const Fr& x);
Fr from_integer(std::int64_t value);

Fr power(Fr base, std::uint64_t exponent);
/// Zero for zero.
Fr inverse(const Fr& x);
/// Inverts non-zero values in place, for one inversion and three products each.
void invert_all(std::span<Fr> values);

/// The generator of the domain of 2^log_size points that bellperson uses.
Fr root_of_unity(unsigned log_size);

/// `scale * base^k` for any k below 2^log_count, at one product each.
class Powers {
 public:
  Powers(const Fr& base, unsigned log_count, const Fr& scale = kOne);

  Fr operator[](std::uint32_t k) const {
    return high_[k >> low_bits_] * low_[k & ((1U << low_bits_) - 1)];
  }

 private:
  unsigned low_bits_;
  std::vector<Fr> low_;
  std::vector<Fr> high_;
};

}  // namespace sealant::prover
