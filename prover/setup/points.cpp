#include "prover/setup/points.h"

#include <algorithm>
#include <mutex>
#include <vector>

#include "prover/field.h"
#include "prover/parallel.h"
#include "prover/setup/polynomials.h"

namespace sealant::prover::setup {
namespace {

/// Fills the columns of a tile's aux variables. Returns what it adds to those of the inputs.
std::vector<Column> evaluate_tile(const Polynomials& polynomials, const Tile& tile,
                                  std::vector<Fr>& lagrange, std::span<Column> aux) {
  lagrange.resize(tile.rows());
  polynomials.lagrange_values(tile.first_row(), lagrange);
  std::ranges::fill(aux, Column{});
  std::vector<Column> inputs;
  for (std::size_t row = 0; row < tile.rows(); ++row) {
    for (std::size_t side = 0; side < kSides; ++side) {
      for (const Term& term : tile.terms(row, side)) {
        if (term.is_input && term.index >= inputs.size()) inputs.resize(term.index + 1);
        add_multiple((term.is_input ? inputs[term.index] : aux[term.index])[side], term.coefficient,
                     lagrange[row]);
      }
    }
  }
  return inputs;
}

}  // namespace

VerifyingKey generate_points(const Circuit& circuit, Platform& platform,
                             const SetupOptions& options, const PointSink& sink) {
  const SrsSizes sizes = circuit.sizes();
  const Densities& densities = *circuit.densities();
  const Polynomials polynomials(sizes, make_secrets(options.seed));
  Emitter emitter(sizes, platform, options.progress, sink);
  polynomials.emit_h(emitter);

  std::mutex mutex;
  std::vector<Column> inputs(sizes.ic);
  const std::size_t batch = Emitter::kTilesPerThread * thread_count();
  const HostMemory memory(emitter.staging().size() * sizeof(Column));
  std::size_t first_aux = 0;
  for (std::size_t first = 0; first < circuit.tile_count(); first += batch) {
    std::size_t count = 0;
    const auto evaluate = [&](std::size_t /*index*/, const Tile& tile, Circuit::Scratch& scratch) {
      const std::size_t start = tile.first_aux() - first_aux;
      if (start + tile.aux_count() > emitter.staging().size()) {
        throw Error(Code::internal, "a circuit's tiles are too large.");
      }
      const std::vector<Column> more = evaluate_tile(
          polynomials, tile, scratch[0], memory.as<Column>().subspan(start, tile.aux_count()));
      const std::scoped_lock lock(mutex);
      count += tile.aux_count();
      for (std::size_t i = 0; i < more.size(); ++i) add(inputs[i], more[i]);
    };
    circuit.for_each_tile(first, std::min(first + batch, circuit.tile_count()), evaluate);
    polynomials.emit_aux(emitter, first_aux, memory.as<Column>().first(count),
                         {densities.a_aux, densities.b_input, densities.b_aux});
    first_aux += count;
  }
  return polynomials.emit_inputs(emitter, circuit.shape().rows, inputs, densities.b_input);
}

}  // namespace sealant::prover::setup
