#include "prover/setup/circuit.h"

#include <algorithm>
#include <atomic>
#include <bit>
#include <utility>

#include "io/base/error.h"
#include "prover/field.h"
#include "prover/parallel.h"
#include "prover/values.h"

namespace sealant::prover::setup {
namespace {

using witness::Vector;

constexpr std::array<Vector, kSides> kSideVectors = {Vector::a, Vector::b, Vector::c};

constexpr std::uint64_t bit_of(std::size_t index) { return std::uint64_t{1} << (index % 64); }

/// Tiles share no word of an aux density, but all share the inputs'.
void mark_densities(const Tile& tile, Densities& densities) {
  const auto mark = [&](std::vector<std::uint64_t>& words, const Term& term) {
    words[(tile.first_aux() + term.index) / 64] |= bit_of(term.index);
  };
  for (std::size_t row = 0; row < tile.rows(); ++row) {
    for (const Term& term : tile.terms(row, 0)) {
      if (!term.is_input) mark(densities.a_aux, term);
    }
    for (const Term& term : tile.terms(row, 1)) {
      if (!term.is_input) {
        mark(densities.b_aux, term);
        continue;
      }
      const std::atomic_ref word(densities.b_input[term.index / 64]);
      if ((word.load() & bit_of(term.index)) == 0) word.fetch_or(bit_of(term.index));
    }
  }
}

}  // namespace

witness::Source Assignment::source() const {
  return {as_scalars(inputs), as_scalars(aux),  as_scalars(a),      as_scalars(b),
          as_scalars(c),      densities->a_aux, densities->b_input, densities->b_aux};
}

Circuit::Circuit(std::shared_ptr<const Blueprint> blueprint)
    : blueprint_(std::move(blueprint)), shape_(blueprint_->shape()) {
  const auto zeros = [](std::size_t bits) {
    return std::vector<std::uint64_t>(divide_up(bits, 64));
  };
  Densities densities{zeros(shape_.aux), zeros(shape_.inputs), zeros(shape_.aux)};
  for_each_tile(0, tile_count(),
                [&](std::size_t, const Tile& tile, Scratch&) { mark_densities(tile, densities); });
  sizes_ = {
      .ic = shape_.inputs,
      .h = std::bit_ceil(shape_.rows) - 1,
      .l = shape_.aux,
      .a = static_cast<std::uint32_t>(shape_.inputs + count_bits(densities.a_aux)),
      .b = static_cast<std::uint32_t>(count_bits(densities.b_input) + count_bits(densities.b_aux))};
  densities_ = std::make_shared<const Densities>(std::move(densities));
}

void Circuit::for_each_tile(std::size_t begin, std::size_t end, const TileVisitor& visit) const {
  std::atomic<std::size_t> next = begin;
  parallel_for(std::min(thread_count(), end - begin), [&](std::size_t) {
    Tile tile;
    Scratch scratch;
    try {
      for (std::size_t index = next++; index < end; index = next++) {
        blueprint_->describe(index, tile);
        visit(index, tile, scratch);
      }
    } catch (...) {
      next = end;
      throw;
    }
  });
}

void Circuit::for_each_part(std::uint64_t seed, const PartVisitor& visit) const {
  const std::vector<Fr> inputs = blueprint_->inputs(seed);
  visit(Vector::inputs, 0, inputs);

  for_each_tile(0, tile_count(), [&](std::size_t, const Tile& tile, Scratch& scratch) {
    std::vector<Fr>& values = scratch[0];
    std::vector<Fr>& sums = scratch[1];
    values.resize(tile.aux_count());
    blueprint_->assign(seed, tile, inputs, values);
    visit(Vector::aux, tile.first_aux(), values);
    sums.resize(tile.rows());
    for (std::size_t side = 0; side < kSides; ++side) {
      for (std::size_t row = 0; row < sums.size(); ++row) {
        sums[row] = evaluate(tile.terms(row, side), inputs, values);
      }
      visit(kSideVectors[side], tile.first_row(), sums);
    }
  });

  // Each input adds the row input * 0 = 0.
  const std::uint32_t first_row = shape_.rows - shape_.inputs;
  const std::vector<Fr> zeros(inputs.size());
  visit(Vector::a, first_row, inputs);
  visit(Vector::b, first_row, zeros);
  visit(Vector::c, first_row, zeros);
}

void Circuit::write_witness(std::uint64_t seed, witness::Writer& writer,
                            const Progress& progress) const {
  writer.append_bits(Vector::a_aux_density, 0, shape_.aux, densities_->a_aux);
  writer.append_bits(Vector::b_input_density, 0, shape_.inputs, densities_->b_input);
  writer.append_bits(Vector::b_aux_density, 0, shape_.aux, densities_->b_aux);
  std::atomic<std::uint64_t> done = 0;
  for_each_part(seed, [&](Vector vector, std::uint32_t first, std::span<const Fr> values) {
    writer.append(vector, first, as_scalars(values));
    if (vector != Vector::aux || !progress) return;
    if (!progress(done.fetch_add(values.size()) + values.size(), shape_.aux)) {
      throw Error(Code::cancelled, "making the witness was cancelled.");
    }
  });
}

Assignment Circuit::assignment(std::uint64_t seed) const {
  const auto zeros = [](std::size_t count) { return std::vector<Fr>(count); };
  Assignment whole{zeros(shape_.inputs), zeros(shape_.aux),  zeros(shape_.rows),
                   zeros(shape_.rows),   zeros(shape_.rows), densities_};
  const std::array in_order = {&whole.inputs, &whole.aux, &whole.a, &whole.b, &whole.c};
  for_each_part(seed, [&](Vector vector, std::uint32_t first, std::span<const Fr> values) {
    std::ranges::copy(values, in_order[static_cast<std::size_t>(vector)]->data() + first);
  });
  return whole;
}

}  // namespace sealant::prover::setup
