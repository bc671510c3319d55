#include "prover/setup/blueprint.h"

#include "prover/field.h"

namespace sealant::prover::setup {

void Tile::reset(std::uint32_t first_row, std::uint32_t first_aux, std::uint32_t aux_count) {
  first_row_ = first_row;
  first_aux_ = first_aux;
  aux_count_ = aux_count;
  terms_.clear();
  starts_.resize(1);
}

void Tile::add_row(std::span<const Term> a, std::span<const Term> b, std::span<const Term> c) {
  for (const std::span<const Term> side : {a, b, c}) {
    for (const Term& term : side) terms_.push_back(term);
    starts_.push_back(static_cast<std::uint32_t>(terms_.size()));
  }
}

void Tile::repeat_row(std::size_t row) {
  const auto copy = [&](std::size_t side) {
    return std::vector(terms(row, side).begin(), terms(row, side).end());
  };
  add_row(copy(0), copy(1), copy(2));
}

void add_multiple(Fr& sum, std::int16_t coefficient, const Fr& value) {
  if (coefficient == 1) {
    sum = sum + value;
  } else if (coefficient == -1) {
    sum = sum - value;
  } else {
    sum = sum + (from_integer(coefficient) * value);
  }
}

Fr evaluate(std::span<const Term> terms, std::span<const Fr> inputs, std::span<const Fr> aux) {
  const auto value = [&](const Term& term) { return (term.is_input ? inputs : aux)[term.index]; };
  if (terms.size() == 1 && terms[0].coefficient == 1) return value(terms[0]);
  Fr sum = kZero;
  for (const Term& term : terms) add_multiple(sum, term.coefficient, value(term));
  return sum;
}

Random make_random(std::uint64_t seed, std::uint64_t stream) {
  std::seed_seq sequence{seed, seed >> 32, stream, stream >> 32};
  return Random(sequence);
}

Fr random_scalar(Random& random) {
  for (;;) {
    const Fr candidate = {{random(), random(), random(), random() >> 1}};
    if (is_reduced(candidate)) return candidate;
  }
}

}  // namespace sealant::prover::setup
