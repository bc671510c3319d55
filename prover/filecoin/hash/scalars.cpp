#include "prover/filecoin/hash/scalars.h"

#include <array>

namespace sealant::filecoin {
namespace {

using prover::kModulus;
__extension__ using Wide = unsigned __int128;

/// -1 / modulus, modulo 2^64.
constexpr std::uint64_t kNegatedInverse = 0xfffffffeffffffff;

/// A sum of products of words, with what the columns below carry into it.
struct Column {
  Wide low = 0;
  std::uint64_t high = 0;

  void add(std::uint64_t x, std::uint64_t y) {
    high += __builtin_add_overflow(low, Wide{x} * y, &low) ? 1 : 0;
  }
  [[nodiscard]] std::uint64_t word() const { return static_cast<std::uint64_t>(low); }
  void move_up() { *this = {(low >> 64) | (Wide{high} << 64)}; }
};

}  // namespace

Fr dot(const Fr* x, const Fr* factors, std::size_t count) {
  // Montgomery's reduction, column by column: each of the low four is made zero by a multiple of
  // the modulus. What is left is below 1 + count / 2 times the modulus.
  Words multiples;
  Words rest;
  Column column;
#pragma GCC unroll 8
  for (std::size_t k = 0; k < 8; ++k) {
    const std::size_t first = k < 4 ? 0 : k - 3;
    const std::size_t end = k < 4 ? k + 1 : 4;
    for (std::size_t term = 0; first < end && term < count; ++term) {
      for (std::size_t i = first; i < end; ++i) column.add(x[term].l[i], factors[term].l[k - i]);
    }
    for (std::size_t i = first; i < end; ++i) {
      if (i == k) multiples[i] = column.word() * kNegatedInverse;
      column.add(multiples[i], kModulus[k - i]);
    }
    if (k >= 4) rest[k - 4] = column.word();
    column.move_up();
  }

  // The top bits give the quotient by the modulus, or one less.
  const std::uint64_t quotient =
      ((column.word() << 32) | (rest[3] >> 32)) / ((kModulus[3] >> 32) + 1);
  Fr sum;
  Wide taken = 0;
  for (std::size_t i = 0; i < rest.size(); ++i) {
    taken += Wide{quotient} * kModulus[i];
    const bool borrows = __builtin_sub_overflow(rest[i], std::uint64_t(taken), &sum.l[i]);
    taken = (taken >> 64) + (borrows ? 1 : 0);
  }
  // An addition ends by taking the modulus away if it can.
  return sum + kZero;
}

}  // namespace sealant::filecoin
