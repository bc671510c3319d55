// A rank-1 constraint system and its witnesses, described a tile at a time.
#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <random>
#include <span>
#include <vector>

#include "ipc/witness/format.h"
#include "prover/curve.h"

namespace sealant::prover::setup {

/// A small multiple of a public input, or of one of a tile's own aux values.
struct Term {
  std::uint32_t index;
  std::int16_t coefficient;
  bool is_input;
};

constexpr Term aux(std::uint32_t index, std::int16_t coefficient = 1) {
  return {index, coefficient, false};
}
constexpr Term input(std::uint32_t index, std::int16_t coefficient = 1) {
  return {index, coefficient, true};
}
constexpr Term constant(std::int16_t value) { return input(0, value); }

/// The sides of a row a * b = c.
inline constexpr std::size_t kSides = 3;

/// Consecutive rows, and the consecutive aux values that only they use. So a tile's share of a
/// witness or an SRS needs no other tile.
class Tile {
 public:
  /// Starts anew. `first_aux` is a multiple of 64.
  void reset(std::uint32_t first_row, std::uint32_t first_aux, std::uint32_t aux_count);
  void add_row(std::span<const Term> a, std::span<const Term> b, std::span<const Term> c);
  void add_row(std::initializer_list<Term> a, std::initializer_list<Term> b,
               std::initializer_list<Term> c) {
    add_row(std::span(a), std::span(b), std::span(c));
  }
  void repeat_row(std::size_t row);

  [[nodiscard]] std::uint32_t first_row() const { return first_row_; }
  [[nodiscard]] std::uint32_t first_aux() const { return first_aux_; }
  [[nodiscard]] std::uint32_t aux_count() const { return aux_count_; }
  [[nodiscard]] std::size_t rows() const { return starts_.size() / kSides; }

  [[nodiscard]] std::span<const Term> terms(std::size_t row, std::size_t side) const {
    const std::size_t at = (row * kSides) + side;
    return {terms_.data() + starts_[at], terms_.data() + starts_[at + 1]};
  }

 private:
  std::uint32_t first_row_ = 0;
  std::uint32_t first_aux_ = 0;
  std::uint32_t aux_count_ = 0;
  std::vector<Term> terms_;
  std::vector<std::uint32_t> starts_ = {0};
};

/// sum += coefficient * value.
void add_multiple(Fr& sum, std::int16_t coefficient, const Fr& value);

/// One side of a row under an assignment. `aux` holds the tile's values.
Fr evaluate(std::span<const Term> terms, std::span<const Fr> inputs, std::span<const Fr> aux);

/// Every method may be called from many threads at once.
class Blueprint {
 public:
  virtual ~Blueprint() = default;

  /// Its rows include one for each input, which the tiles leave out: they come last.
  [[nodiscard]] virtual witness::Shape shape() const = 0;
  [[nodiscard]] virtual std::size_t tile_count() const = 0;
  virtual void describe(std::size_t index, Tile& tile) const = 0;

  /// With the leading one.
  [[nodiscard]] virtual std::vector<Fr> inputs(std::uint64_t seed) const = 0;
  /// Values that satisfy the tile's rows.
  virtual void assign(std::uint64_t seed, const Tile& tile, std::span<const Fr> inputs,
                      std::span<Fr> aux) const = 0;
};

/// The same on every machine, and no good for real secrets.
using Random = std::mt19937_64;
/// Each `stream` of a seed is independent of the others.
Random make_random(std::uint64_t seed, std::uint64_t stream);
/// Uniform in the field.
Fr random_scalar(Random& random);

}  // namespace sealant::prover::setup
