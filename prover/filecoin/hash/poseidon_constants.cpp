#include "prover/filecoin/hash/poseidon_constants.h"

#include <algorithm>
#include <array>
#include <bitset>
#include <span>
#include <utility>

#include "prover/field.h"
#include "prover/filecoin/hash/scalars.h"
#include "prover/filecoin/hash/simd.h"

namespace sealant::filecoin {
namespace {

using Row = std::vector<Fr>;
using Matrix = std::vector<Row>;

/// The shift register of the Grain cipher, from which the round keys are drawn.
class Grain {
 public:
  Grain(std::size_t width, std::size_t partial_rounds) {
    // A prime field, the S-box's number, the field's bits, the width, the rounds, and padding.
    const std::array<std::pair<std::size_t, unsigned>, 7> fields = {{{1, 2},
                                                                     {1, 4},
                                                                     {255, 12},
                                                                     {width, 12},
                                                                     {kFullRounds, 10},
                                                                     {partial_rounds, 10},
                                                                     {~0U, 30}}};
    std::size_t at = 0;
    for (const auto& [value, bits] : fields) {
      for (unsigned bit = bits; bit-- > 0;) state_[at++] = ((value >> bit) & 1) != 0;
    }
    for (std::size_t i = 0; i < 2 * state_.size(); ++i) step();
  }

  Fr next_element() {
    for (;;) {
      Words words{};
      for (unsigned bit = 255; bit-- > 0;) words[bit / 64] |= next_bit() << (bit % 64);
      if (prover::is_reduced(words)) return prover::from_words(words);
    }
  }

 private:
  bool step() {
    const bool bit =
        (state_[62] ^ state_[51] ^ state_[38] ^ state_[23] ^ state_[13] ^ state_[0]) != 0;
    state_ >>= 1;
    state_[state_.size() - 1] = bit;
    return bit;
  }

  /// Of each pair of bits, the first says whether to keep the second.
  std::uint64_t next_bit() {
    while (!step()) step();
    return step() ? 1 : 0;
  }

  std::bitset<80> state_;
};

Row times(const Matrix& matrix, const Row& column) {
  Row out;
  for (const Row& row : matrix) out.push_back(dot(row.data(), column.data(), row.size()));
  return out;
}

/// 1 / (i + j + offset). It is symmetric, as are its powers, and none of its minors is zero.
Matrix cauchy_matrix(std::size_t size, std::size_t offset) {
  Matrix matrix(size);
  for (std::size_t i = 0; i < size; ++i) {
    for (std::size_t j = 0; j < size; ++j) matrix[i].push_back(element(i + j + offset));
    prover::invert_all(matrix[i]);
  }
  return matrix;
}

/// By elimination in place, which a Cauchy matrix allows with no exchange of rows.
Matrix inverted(Matrix matrix) {
  for (std::size_t pivot = 0; pivot < matrix.size(); ++pivot) {
    const Fr scale = prover::inverse(std::exchange(matrix[pivot][pivot], kOne));
    for (Fr& entry : matrix[pivot]) entry = entry * scale;
    for (std::size_t i = 0; i < matrix.size(); ++i) {
      if (i == pivot) continue;
      const Fr factor = std::exchange(matrix[i][pivot], kZero);
      for (std::size_t j = 0; j < matrix.size(); ++j) {
        matrix[i][j] = matrix[i][j] - (factor * matrix[pivot][j]);
      }
    }
  }
  return matrix;
}

void append(Row& list, const Row& more) { list.insert(list.end(), more.begin(), more.end()); }

/// Moves each round's keys back across the matrix before them. In a partial round only the first
/// cell's key stops at the S-box, and the others go on to the round before.
Row optimised_keys(const Matrix& mds, std::size_t partial_rounds) {
  constexpr std::size_t kHalf = kFullRounds / 2;
  Grain grain(mds.size(), partial_rounds);
  Matrix rounds(kFullRounds + partial_rounds, Row(mds.size()));
  for (Row& round : rounds) std::ranges::generate(round, [&] { return grain.next_element(); });

  const Matrix undo = inverted(mds);
  Row partial_keys(partial_rounds);
  for (std::size_t i = partial_rounds; i-- > 0;) {
    const Row moved = times(undo, rounds[kHalf + i + 1]);
    partial_keys[i] = moved[0];
    Row& earlier = rounds[kHalf + i];
    for (std::size_t cell = 1; cell < moved.size(); ++cell) {
      earlier[cell] = earlier[cell] + moved[cell];
    }
  }

  Row keys = rounds[0];
  for (std::size_t i = 1; i <= kHalf; ++i) append(keys, times(undo, rounds[i]));
  append(keys, partial_keys);
  for (std::size_t i = 1; i < kHalf; ++i) {
    append(keys, times(undo, rounds[kHalf + partial_rounds + i]));
  }
  append(keys, Row(mds.size(), kZero));
  return keys;
}

/// Factors the partial rounds' matrices, from the last back, into sparse ones and a dense rest.
void factor_matrices(const Matrix& mds, PoseidonConstants<Fr>& out) {
  const std::size_t width = mds.size();
  const Matrix minor = cauchy_matrix(width - 1, width + 2);
  const Matrix minor_inverse = inverted(minor);
  const Row edge(mds[0].begin() + 1, mds[0].end());
  Row to_first = edge;
  Row from_first = edge;
  Matrix minor_power = minor;
  out.to_first_cell.assign(out.partial_rounds * width, mds[0][0]);
  out.from_first_cell.assign(out.partial_rounds * width, kZero);
  for (std::size_t round = out.partial_rounds; round-- > 0;) {
    to_first = times(minor_inverse, to_first);
    std::ranges::copy(to_first, &out.to_first_cell[(round * width) + 1]);
    std::ranges::copy(from_first, &out.from_first_cell[(round * width) + 1]);
    from_first = times(minor, from_first);
    for (Row& row : minor_power) row = times(minor, row);
  }
  out.before_partial = mds[0];
  for (std::size_t cell = 1; cell < width; ++cell) {
    out.before_partial.push_back(from_first[cell - 1]);
    append(out.before_partial, minor_power[cell - 1]);
  }
}

PoseidonConstants<Fr> derive(std::size_t arity, std::size_t partial_rounds, std::uint64_t tag) {
  const Matrix mds = cauchy_matrix(arity + 1, arity + 1);
  PoseidonConstants<Fr> out{.width = arity + 1, .partial_rounds = partial_rounds};
  out.keys = optimised_keys(mds, partial_rounds);
  out.first_cell = prover::power(element(tag) + out.keys[0], 5) + out.keys[out.width];
  for (const Row& row : mds) append(out.mds, row);
  factor_matrices(mds, out);
  return out;
}

template <class Constant>
PoseidonConstants<Constant> converted(const PoseidonConstants<Fr>& in) {
  const auto list = [](const Row& row) { return std::vector<Constant>(row.begin(), row.end()); };
  return {in.width,     in.partial_rounds,       Constant(in.first_cell), list(in.keys),
          list(in.mds), list(in.before_partial), list(in.to_first_cell),  list(in.from_first_cell)};
}

}  // namespace

Poseidon poseidon_of_arity(std::size_t arity) {
  if (arity == 2) return Poseidon::arity_2;
  return arity == 8 ? Poseidon::arity_8 : Poseidon::arity_11;
}

template <class Constant>
const PoseidonConstants<Constant>& constants_of(Poseidon hash) {
  static const std::array<PoseidonConstants<Constant>, 4> all = {
      converted<Constant>(derive(2, 55, (1U << 2) - 1)),
      converted<Constant>(derive(8, 57, (1U << 8) - 1)),
      converted<Constant>(derive(11, 57, (1U << 11) - 1)),
      converted<Constant>(derive(2, 55, std::uint64_t{1} << 40))};
  return all.at(static_cast<std::size_t>(hash));
}

template const PoseidonConstants<Fr>& constants_of(Poseidon hash);
template const PoseidonConstants<SimdConstant>& constants_of(Poseidon hash);

}  // namespace sealant::filecoin
