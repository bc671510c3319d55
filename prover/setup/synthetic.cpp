#include "prover/setup/synthetic.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <format>

#include "io/base/error.h"
#include "io/base/text.h"
#include "prover/field.h"
#include "prover/filecoin/facts.h"
#include "prover/parallel.h"

namespace sealant::prover::setup {
namespace {

/// With its extra rows, a tile still fits one block of each vector.
constexpr std::uint32_t kTileAux = witness::kMaxBlockValues - 1024;
/// The variables of one Poseidon hash of two elements.
constexpr std::uint32_t kRunLength = 311;
/// Streams below this one belong to the tiles.
constexpr std::uint64_t kInputStream = std::uint64_t{1} << 32;

std::uint32_t fraction_of(std::uint64_t count, std::uint64_t part, std::uint64_t whole) {
  return static_cast<std::uint32_t>(count * part / whole);
}

/// Says yes to exactly `chosen` of `total` calls, evenly spread, starting with the first.
class Picker {
 public:
  Picker(std::uint32_t chosen, std::uint32_t total)
      : chosen_(chosen), total_(total), credit_(total - 1) {}

  bool next() {
    credit_ += chosen_;
    if (credit_ < total_) return false;
    credit_ -= total_;
    return true;
  }

 private:
  std::uint32_t chosen_;
  std::uint32_t total_;
  std::uint32_t credit_;
};

/// The rows of bits. Row i puts bit i and no new one into A and B; y is one of the latest in B.
///
///   in A and B  (1 - x) * x = 0
///   only in B   1 * x = x
///   only in A   x * 1 = x; or as a gate, 2x * y = x + y - next (xor) or x * y = next (and)
class BitRows {
 public:
  BitRows(std::uint32_t bits, std::uint32_t in_b, std::uint32_t only_in_b)
      : in_b_(in_b, bits), only_in_b_(only_in_b, in_b) {}

  void add(Tile& tile, std::uint32_t i, bool as_gate) {
    if (in_b_.next()) {
      if (only_in_b_.next()) {
        tile.add_row({constant(1)}, {aux(i)}, {aux(i)});
      } else {
        tile.add_row({constant(1), aux(i, -1)}, {aux(i)}, {});
      }
      latest_[seen_++ % latest_.size()] = aux(i);
    } else if (!as_gate || seen_ < latest_.size()) {
      tile.add_row({aux(i)}, {constant(1)}, {aux(i)});
    } else if (const Term y = latest_[i % latest_.size()]; is_and_.next()) {
      tile.add_row({aux(i)}, {y}, {aux(i + 1)});
    } else {
      tile.add_row({aux(i), aux(i)}, {y}, {aux(i), y, aux(i + 1, -1)});
    }
  }

 private:
  Picker in_b_;
  Picker only_in_b_;
  Picker is_and_{4, 25};
  std::array<Term, 31> latest_{};
  std::size_t seen_ = 0;
};

/// The rows of full-width values: the latest in A times the latest in B is the next one.
class ProductRows {
 public:
  ProductRows(std::uint32_t links, std::uint32_t in_b, std::uint32_t only_in_b)
      : in_b_(in_b, links), only_in_b_(only_in_b, in_b) {}

  void add(Tile& tile, std::uint32_t i, std::uint32_t next) {
    const bool in_b = in_b_.next();
    if (in_b) right_ = aux(i);
    if (!in_b || !only_in_b_.next()) left_ = aux(i);
    tile.add_row({left_}, {right_}, {aux(next)});
  }

 private:
  Picker in_b_;
  Picker only_in_b_;
  Term left_ = constant(5);
  Term right_ = constant(3);
};

/// Aux value i has row i of its tile. A tile with more rows than values repeats its first rows. In
/// one with fewer, the last values, its tail, share one row: s * 1 = s, for a weighted sum s.
class Synthetic final : public Blueprint {
 public:
  explicit Synthetic(const CircuitShape& shape)
      : shape_(shape),
        full_width_(static_cast<std::uint32_t>(std::ceil(shape.aux * shape.full_width_share))) {}

  [[nodiscard]] witness::Shape shape() const override {
    return {.rows = shape_.constraints + shape_.inputs, .inputs = shape_.inputs, .aux = shape_.aux};
  }

  [[nodiscard]] std::size_t tile_count() const override { return divide_up(shape_.aux, kTileAux); }

  void describe(std::size_t index, Tile& tile) const override {
    const auto first = static_cast<std::uint32_t>(index * kTileAux);
    tile.reset(fraction_of(shape_.constraints, first, shape_.aux), first,
               std::min(kTileAux, shape_.aux - first));
    const std::vector<std::uint32_t> wide = full_width_places(tile);
    const auto wides = static_cast<std::uint32_t>(wide.size());
    const std::uint32_t body = tile.aux_count() - tail(tile);
    const std::uint32_t bits = body - wides;

    // Poseidon has two in three of its values in B. The chain's last one has no product to be in.
    const std::uint32_t links = std::max(wides, 1U) - 1;
    const std::uint32_t in_b = share(tile, shape_.b_aux);
    const std::uint32_t wides_in_b =
        std::min({in_b, links, std::max(wides * 2 / 3, in_b - std::min(in_b, bits))});
    const std::uint32_t bits_in_b = std::min(bits, in_b - wides_in_b);
    const std::uint32_t not_in_a = share(tile, shape_.aux - shape_.a_aux);
    const std::uint32_t bits_not_in_a = std::min(bits_in_b, not_in_a);
    BitRows bit_rows(bits, bits_in_b, bits_not_in_a);
    ProductRows product_rows(links, wides_in_b, std::min(wides_in_b, not_in_a - bits_not_in_a));

    auto next_wide = wide.begin();
    for (std::uint32_t i = 0; i < body; ++i) {
      const std::uint32_t bits_end = next_wide != wide.end() ? *next_wide : body;
      if (i < bits_end) {
        bit_rows.add(tile, i, shape_.gates && i + 1 < bits_end);
      } else if (++next_wide != wide.end()) {
        product_rows.add(tile, i, *next_wide);
      } else {
        tile.add_row({aux(i)}, {constant(1)}, {aux(i)});
      }
    }
    std::vector<Term> sum(tail(tile));
    for (std::uint32_t i = 0; i < sum.size(); ++i)
      sum[i] = aux(body + i, static_cast<std::int16_t>(i + 1));
    if (!sum.empty()) tile.add_row(sum, std::array{constant(1)}, sum);
    const std::size_t rows = share(tile, shape_.constraints);
    while (tile.rows() < rows) tile.repeat_row(tile.rows() - tile.aux_count());
  }

  [[nodiscard]] std::vector<Fr> inputs(std::uint64_t seed) const override {
    Random random = make_random(seed, kInputStream);
    std::vector<Fr> values(shape_.inputs, kOne);
    std::generate(values.begin() + 1, values.end(), [&] { return random_scalar(random); });
    return values;
  }

  void assign(std::uint64_t seed, const Tile& tile, std::span<const Fr> inputs,
              std::span<Fr> values) const override {
    static constexpr std::array kBits = {kZero, kOne};
    Random random = make_random(seed, tile.first_aux());
    std::uint64_t word = 0;
    for (std::size_t i = 0; i < values.size(); ++i, word >>= 1) {
      if (i % 64 == 0) word = random();
      values[i] = kBits[word & 1];
    }
    const std::vector<std::uint32_t> wide = full_width_places(tile);
    if (!wide.empty()) values[wide[0]] = random_scalar(random);
    for (Fr& value : values.last(full_width_tail(tile))) value = random_scalar(random);

    // A row defines a later value that ends its c, with a coefficient of 1 or -1.
    for (std::size_t row = 0; row < values.size() - tail(tile); ++row) {
      const std::span<const Term> c = tile.terms(row, 2);
      if (c.empty() || c.back().index <= row) continue;
      const Fr rest = (evaluate(tile.terms(row, 0), inputs, values) *
                       evaluate(tile.terms(row, 1), inputs, values)) -
                      evaluate(c.first(c.size() - 1), inputs, values);
      values[c.back().index] = c.back().coefficient < 0 ? -rest : rest;
    }
  }

 private:
  /// The tile's part of something that is spread evenly over the aux values.
  [[nodiscard]] std::uint32_t share(const Tile& tile, std::uint32_t total) const {
    return fraction_of(total, tile.first_aux() + tile.aux_count(), shape_.aux) -
           fraction_of(total, tile.first_aux(), shape_.aux);
  }

  [[nodiscard]] std::uint32_t tail(const Tile& tile) const {
    const std::uint32_t rows = share(tile, shape_.constraints);
    return rows < tile.aux_count() ? tile.aux_count() - rows + 1 : 0;
  }

  /// The tail is of the kind that most values are.
  [[nodiscard]] std::uint32_t full_width_tail(const Tile& tile) const {
    return shape_.full_width_share > 0.5 ? std::min(tail(tile), share(tile, full_width_)) : 0;
  }

  /// Equal runs, each somewhere in its own stretch of bits.
  [[nodiscard]] std::vector<std::uint32_t> full_width_places(const Tile& tile) const {
    const std::uint32_t body = tile.aux_count() - tail(tile);
    const std::uint32_t count = std::min(body, share(tile, full_width_) - full_width_tail(tile));
    const std::uint32_t bits = body - count;
    const std::size_t runs = divide_up(count, kRunLength);
    Random random = make_random(tile.first_aux(), kInputStream + 1);
    std::vector<std::uint32_t> places(count);
    for (std::uint32_t run = 0, i = 0; run < runs; ++run) {
      const auto bits_before = static_cast<std::uint32_t>(fraction_of(bits, run, runs) +
                                                          (random() % ((bits / runs) + 1)));
      for (; i < fraction_of(count, run + 1, runs); ++i) places[i] = bits_before + i;
    }
    return places;
  }

  CircuitShape shape_;
  std::uint32_t full_width_;
};

CircuitShape shape_of(std::string name, filecoin::Kind kind, double full_width_share, bool gates) {
  const filecoin::CircuitCounts counts = filecoin::counts_at_32gib(kind);
  return {std::move(name),  counts.rows - counts.inputs,
          counts.inputs,    counts.aux,
          counts.a_aux,     counts.b_aux,
          full_width_share, gates};
}

}  // namespace

unsigned CircuitShape::log_domain() const {
  return std::countr_zero(std::bit_ceil(std::uint64_t{constraints} + inputs));
}

// The counts are those of the real circuits, and the shares those of small sectors' witnesses.
const std::vector<CircuitShape>& filecoin_shapes() {
  static const std::vector<CircuitShape> shapes = {
      shape_of("porep", filecoin::Kind::porep, 0.0044, true),
      shape_of("snap", filecoin::Kind::snap, 0.0152, true),
      shape_of("window-post", filecoin::Kind::window, 0.99, false),
      shape_of("winning-post", filecoin::Kind::winning, 0.99, false),
  };
  return shapes;
}

CircuitShape filecoin_shape(std::string_view name) {
  const auto& shapes = filecoin_shapes();
  const auto found = std::ranges::find(shapes, name, &CircuitShape::name);
  if (found != shapes.end()) return *found;
  throw Error(Code::bad_argument,
              std::format("no proof type is called \"{}\". Choose porep, snap, window-post or "
                          "winning-post.",
                          printable(name)));
}

CircuitShape with_random_bits(CircuitShape shape, double full_width_share) {
  shape.full_width_share = full_width_share;
  shape.gates = false;
  return shape;
}

CircuitShape benchmark_shape(std::string_view name) {
  const CircuitShape shape = filecoin_shape(name);
  return shape.gates ? with_random_bits(shape, 0.015) : shape;
}

CircuitShape scaled(const CircuitShape& shape, unsigned log_domain) {
  if (log_domain < kMinLogDomain || log_domain > kMaxLogDomain) {
    throw Error(Code::bad_argument,
                std::format("a domain of 2^{} is out of range. Choose a log-domain from {} to {}.",
                            log_domain, kMinLogDomain, kMaxLogDomain));
  }
  const std::uint32_t domain = 1U << log_domain;
  const std::uint32_t rows =
      std::max((domain / 2) + 1,
               fraction_of(shape.constraints + shape.inputs, domain, 1ULL << shape.log_domain()));
  CircuitShape result = shape;
  result.inputs = std::min(shape.inputs, domain / 8);
  result.constraints = rows - result.inputs;
  for (std::uint32_t* count : {&result.aux, &result.a_aux, &result.b_aux}) {
    *count = fraction_of(*count, result.constraints, shape.constraints);
  }
  return result;
}

Circuit synthetic_circuit(const CircuitShape& shape) {
  const bool possible =
      shape.inputs >= 1 && shape.aux >= 1 && shape.constraints >= shape.aux - (shape.aux / 4) &&
      std::max(shape.a_aux, shape.b_aux) <= shape.aux && shape.full_width_share >= 0 &&
      shape.full_width_share <= 1 && shape.log_domain() <= kMaxLogDomain;
  if (!possible) {
    throw Error(Code::bad_argument,
                std::format("no synthetic circuit has this shape. It takes an input, an aux value, "
                            "3 constraints for 4 aux values, at most 2^{} rows, and densities and "
                            "a full-width share of at most 100%.",
                            kMaxLogDomain));
  }
  return Circuit(std::make_shared<Synthetic>(shape));
}

}  // namespace sealant::prover::setup
