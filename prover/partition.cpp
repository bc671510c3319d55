#include "prover/partition.h"

#include <bit>
#include <cstring>
#include <format>
#include <string_view>
#include <utility>

#include "io/base/error.h"
#include "prover/field.h"
#include "prover/large_vector.h"
#include "prover/parallel.h"
#include "prover/side_by_side.h"
#include "prover/values.h"

namespace sealant::prover {
namespace {

using witness::Vector;

void require_equal(std::string_view what, std::size_t in_witness, std::size_t in_srs) {
  if (in_witness == in_srs) return;
  throw Error(Code::srs_mismatch,
              std::format("the witness does not fit the SRS: {} is {} in the witness and {} in the "
                          "SRS. Use the parameters that were made for this circuit.",
                          what, in_witness, in_srs));
}

/// Calls `use(index, word)` for each word of a density, without the bits past its blocks' ends.
template <class Use>
void for_each_word(const witness::View& view, Vector vector, Use use) {
  for (const witness::Block& block : view.blocks(vector)) {
    const auto word_at = [&](std::size_t i) {
      std::uint64_t word = 0;
      std::memcpy(&word, block.payload + (i * sizeof word), sizeof word);
      return word;
    };
    const std::size_t first = block.first / 64;
    const std::size_t whole = block.count / 64;
    for (std::size_t i = 0; i < whole; ++i) use(first + i, word_at(i));
    if (const unsigned rest = block.count % 64; rest != 0) {
      use(first + whole, word_at(whole) & ((std::uint64_t{1} << rest) - 1));
    }
  }
}

std::vector<std::uint64_t> copy_density(const witness::View& view, Vector vector) {
  const std::size_t count = divide_up(view.size(vector), 64);
  std::vector<std::uint64_t> words;
  reserve_large(words, count);
  words.resize(count);
  for_each_word(view, vector, [&](std::size_t i, std::uint64_t word) { words[i] = word; });
  return words;
}

bool same_density(const witness::View& view, Vector vector, std::span<const std::uint64_t> words) {
  if (words.size() != divide_up(view.size(vector), 64)) return false;
  std::uint64_t difference = 0;
  for_each_word(view, vector,
                [&](std::size_t i, std::uint64_t word) { difference |= words[i] ^ word; });
  return difference == 0;
}

/// Compares in place, so that the usual case allocates nothing.
std::shared_ptr<const Densities> densities_of(const witness::View& view,
                                              const std::shared_ptr<const Densities>& known) {
  if (known && same_density(view, Vector::b_input_density, known->b_input)) {
    bool same_a = false;
    bool same_b = false;
    side_by_side({[&] { same_a = same_density(view, Vector::a_aux_density, known->a_aux); },
                  [&] { same_b = same_density(view, Vector::b_aux_density, known->b_aux); }});
    if (same_a && same_b) return known;
  }
  return std::make_shared<const Densities>(copy_density(view, Vector::a_aux_density),
                                           copy_density(view, Vector::b_input_density),
                                           copy_density(view, Vector::b_aux_density));
}

}  // namespace

Partition make_partition(const SrsSizes& sizes, witness::View witness,
                         const std::shared_ptr<const Densities>& known) {
  const witness::Shape shape = witness.shape();
  require_equal("the number of inputs", shape.inputs, sizes.ic);
  require_equal("the number of aux values", shape.aux, sizes.l);
  require_equal(std::format("the domain (for {} rows)", shape.rows),
                std::bit_ceil(std::uint64_t{shape.rows}), sizes.domain());
  if (shape.inputs == 0 || shape.rows < shape.inputs) {
    throw Error(Code::witness_malformed,
                std::format("the witness has {} inputs and {} rows. It needs the leading one among "
                            "its inputs, and a row for each input.",
                            shape.inputs, shape.rows));
  }

  auto densities = densities_of(witness, known);
  require_equal("the density of the A query", shape.inputs + count_bits(densities->a_aux), sizes.a);
  require_equal("the density of the B query",
                count_bits(densities->b_input) + count_bits(densities->b_aux), sizes.b);

  std::vector<Fr> inputs = read_values(witness, Vector::inputs, 0, shape.inputs);
  if (inputs[0] != kOne) {
    throw Error(Code::witness_malformed,
                "the witness's first input is not one. Inputs start with the constant one, and all "
                "values are in Montgomery form.");
  }
  return {.witness = std::move(witness),
          .densities = std::move(densities),
          .inputs = std::move(inputs)};
}

}  // namespace sealant::prover
