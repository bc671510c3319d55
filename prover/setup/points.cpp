#include "prover/setup/points.h"

#include <algorithm>
#include <array>
#include <bit>
#include <mutex>
#include <utility>

#include "prover/field.h"
#include "prover/parallel.h"
#include "prover/values.h"

namespace sealant::prover::setup {
namespace {

/// A variable's polynomials u, v and w at tau: its coefficients in a, b and c, each weighted by
/// the row's Lagrange polynomial.
using Column = std::array<Fr, kSides>;

/// The scalars that one tile adds to the queries l, a and b.
struct TileScalars {
  std::vector<Fr> l;
  std::vector<Fr> a;
  std::vector<Fr> b;
};

class Generator {
 public:
  Generator(const Circuit& circuit, Platform& platform, const SetupOptions& options,
            const PointSink& sink)
      : circuit_(circuit),
        sizes_(circuit.sizes()),
        secrets_(make_secrets(options.seed)),
        root_(root_of_unity(std::countr_zero(sizes_.domain()))),
        vanishing_(power(secrets_.tau, sizes_.domain()) - kOne),
        input_columns_(sizes_.ic),
        emitter_(sizes_, platform, options.progress, sink) {}

  VerifyingKey run() {
    emit_h();
    emit_aux();
    return emit_inputs();
  }

 private:
  /// L_j(tau) = (tau^n - 1) / n * w^j / (tau - w^j), for the rows from `first_row` on.
  void lagrange_values(std::size_t first_row, std::span<Fr> values) const {
    // As 1 / (tau * w^-j - 1), which saves a product.
    const Fr step = inverse(root_);
    const Fr scale = from_words({sizes_.domain()}) * inverse(vanishing_);
    Fr running = scale * secrets_.tau * power(step, first_row);
    for (Fr& value : values) {
      value = running - scale;
      running = running * step;
    }
    invert_all(values);
  }

  [[nodiscard]] Fr combined(const Fr& u, const Fr& v, const Fr& w) const {
    return (secrets_.beta * u) + (secrets_.alpha * v) + w;
  }

  /// tau^k * (tau^n - 1) / delta.
  void emit_h() {
    const Powers powers(secrets_.tau, std::countr_zero(sizes_.domain()),
                        vanishing_ * inverse(secrets_.delta));
    for (std::size_t first = 0; first < sizes_.h; first += emitter_.staging().size()) {
      const auto scalars =
          emitter_.staging().first(std::min(emitter_.staging().size(), sizes_.h - first));
      parallel_ranges(scalars.size(), 1 << 14, [&](std::size_t begin, std::size_t end) {
        for (std::size_t i = begin; i < end; ++i) {
          scalars[i] = powers[static_cast<std::uint32_t>(first + i)];
        }
      });
      emitter_.emit(Query::h, first, scalars);
    }
  }

  void evaluate_tile(const Tile& tile, Circuit::Scratch& scratch, TileScalars& out) {
    auto& [u, v, w, lagrange] = scratch;
    lagrange.resize(tile.rows());
    lagrange_values(tile.first_row(), lagrange);
    std::vector<Column> inputs;
    for (std::size_t side = 0; side < kSides; ++side) {
      scratch[side].assign(tile.aux_count(), kZero);
      for (std::size_t row = 0; row < tile.rows(); ++row) {
        for (const Term& term : tile.terms(row, side)) {
          if (term.is_input && term.index >= inputs.size()) inputs.resize(term.index + 1);
          add_multiple(term.is_input ? inputs[term.index][side] : scratch[side][term.index],
                       term.coefficient, lagrange[row]);
        }
      }
    }

    const Densities& densities = *circuit_.densities();
    const Fr by_delta = inverse(secrets_.delta);
    for (std::size_t i = 0; i < tile.aux_count(); ++i) {
      out.l.push_back(combined(u[i], v[i], w[i]) * by_delta);
      if (bit_at(densities.a_aux, tile.first_aux() + i)) out.a.push_back(u[i]);
      if (bit_at(densities.b_aux, tile.first_aux() + i)) out.b.push_back(v[i]);
    }

    const std::scoped_lock lock(input_mutex_);
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      for (std::size_t side = 0; side < kSides; ++side) {
        add_multiple(input_columns_[i][side], 1, inputs[i][side]);
      }
    }
  }

  /// Moves one vector of each tile into the pinned staging memory, back to back.
  std::span<const Fr> gather(std::span<TileScalars> tiles, std::vector<Fr> TileScalars::* member) {
    std::vector<std::size_t> starts = {0};
    for (const TileScalars& tile : tiles) starts.push_back(starts.back() + (tile.*member).size());
    if (starts.back() > emitter_.staging().size())
      throw Error(Code::internal, "a circuit's tiles are too large.");
    parallel_for(tiles.size(), [&](std::size_t i) {
      std::ranges::copy(tiles[i].*member, emitter_.staging().data() + starts[i]);
      (tiles[i].*member).clear();
    });
    return emitter_.staging().first(starts.back());
  }

  void emit_aux() {
    std::size_t next_l = 0;
    std::size_t next_a = sizes_.ic;
    std::size_t next_b = count_bits(circuit_.densities()->b_input);
    std::vector<TileScalars> tiles(Emitter::kTilesPerThread * thread_count());
    for (std::size_t first = 0; first < circuit_.tile_count(); first += tiles.size()) {
      circuit_.for_each_tile(first, std::min(first + tiles.size(), circuit_.tile_count()),
                             [&](std::size_t index, const Tile& tile, Circuit::Scratch& scratch) {
                               evaluate_tile(tile, scratch, tiles[index - first]);
                             });
      const auto l = gather(tiles, &TileScalars::l);
      emitter_.emit(Query::l, std::exchange(next_l, next_l + l.size()), l);
      const auto a = gather(tiles, &TileScalars::a);
      emitter_.emit(Query::a, std::exchange(next_a, next_a + a.size()), a);
      const auto b = gather(tiles, &TileScalars::b);
      emitter_.emit_b(std::exchange(next_b, next_b + b.size()), b);
    }
  }

  /// The inputs' columns are complete only now. They lead the queries a and b, and make up ic.
  VerifyingKey emit_inputs() {
    std::vector<Fr> a(sizes_.ic);
    lagrange_values(circuit_.shape().rows - sizes_.ic, a);
    std::vector<Fr> b;
    std::vector<Fr> ic;
    const Fr by_gamma = inverse(secrets_.gamma);
    for (std::size_t i = 0; const auto& [u, v, w] : input_columns_) {
      a[i] = a[i] + u;
      if (bit_at(circuit_.densities()->b_input, i)) b.push_back(v);
      ic.push_back(combined(a[i++], v, w) * by_gamma);
    }
    emitter_.emit(Query::a, 0, a);
    emitter_.emit_b(0, b);
    return emitter_.finish(secrets_, ic);
  }

  const Circuit& circuit_;
  SrsSizes sizes_;
  Secrets secrets_;
  Fr root_;
  Fr vanishing_;  ///< tau^n - 1
  std::mutex input_mutex_;
  std::vector<Column> input_columns_;
  Emitter emitter_;
};

}  // namespace

VerifyingKey generate_points(const Circuit& circuit, Platform& platform,
                             const SetupOptions& options, const PointSink& sink) {
  return Generator(circuit, platform, options, sink).run();
}

}  // namespace sealant::prover::setup
