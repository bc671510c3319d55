#include "prover/setup/synthetic.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <format>

#include "ipc/error.h"
#include "ipc/text.h"
#include "prover/field.h"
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

/// Aux value i has row i of its tile, which puts that value and no new one into A and B:
///
///   a bit x in A and B    (1 - x) * x = 0
///   a bit x in A or in B  x * 1 = x, or 1 * x = x
///   a full-width x        x * y = the next full-width value, where y is the latest one in B
///
/// Rows beyond the number of aux values repeat the tile's first ones.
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
    const std::uint32_t bits = tile.aux_count() - wides;

    // Poseidon has two in three of its values in B. The chain's last one has no product to be in.
    const std::uint32_t links = std::max(wides, 1U) - 1;
    const std::uint32_t in_b = share(tile, shape_.b_aux);
    const std::uint32_t wides_in_b =
        std::min({in_b, links, std::max(wides * 2 / 3, in_b - std::min(in_b, bits))});
    const std::uint32_t bits_in_b = std::min(bits, in_b - wides_in_b);
    Picker wide_in_b(wides_in_b, links);
    Picker bit_in_b(bits_in_b, bits);
    Picker only_in_b(std::min(bits_in_b, share(tile, shape_.aux - shape_.a_aux)), bits_in_b);

    Term factor = constant(3);
    auto next_wide = wide.begin();
    for (std::uint32_t i = 0; i < tile.aux_count(); ++i) {
      const bool is_wide = next_wide != wide.end() && *next_wide == i;
      if (is_wide && ++next_wide != wide.end()) {
        if (wide_in_b.next()) factor = aux(i);
        tile.add_row({aux(i)}, {factor}, {aux(*next_wide)});
      } else if (is_wide || !bit_in_b.next()) {
        tile.add_row({aux(i)}, {constant(1)}, {aux(i)});
      } else if (only_in_b.next()) {
        tile.add_row({constant(1)}, {aux(i)}, {aux(i)});
      } else {
        tile.add_row({constant(1), aux(i, -1)}, {aux(i)}, {});
      }
    }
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
    for (std::size_t i = 1; i < wide.size(); ++i) {
      values[wide[i]] = values[wide[i - 1]] * evaluate(tile.terms(wide[i - 1], 1), inputs, values);
    }
  }

 private:
  /// The tile's part of something that is spread evenly over the aux values.
  [[nodiscard]] std::uint32_t share(const Tile& tile, std::uint32_t total) const {
    return fraction_of(total, tile.first_aux() + tile.aux_count(), shape_.aux) -
           fraction_of(total, tile.first_aux(), shape_.aux);
  }

  /// Equal runs, each somewhere in its own stretch of bits.
  [[nodiscard]] std::vector<std::uint32_t> full_width_places(const Tile& tile) const {
    const std::uint32_t count = share(tile, full_width_);
    const std::uint32_t bits = tile.aux_count() - count;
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

}  // namespace

unsigned CircuitShape::log_domain() const {
  return std::countr_zero(std::bit_ceil(std::uint64_t{constraints} + inputs));
}

// PoRep's counts are those of the real circuit. Where the others' are not known, they take the
// costlier case: an aux value for each constraint, all of them in A, as many in B as the size of
// the real .params file allows, and for SnapDeals PoRep's inputs and the PoSts' share of bits.
const std::vector<CircuitShape>& filecoin_shapes() {
  static const std::vector<CircuitShape> shapes = {
      {"porep", 130'278'541, 328, 130'169'893, 129'753'292, 33'112'281, 0.015},
      {"snap", 81'049'499, 328, 81'049'499, 81'049'499, 24'300'000, 0.99},
      {"window-post", 125'279'217, 25'840, 125'279'217, 125'279'217, 84'200'000, 0.99},
      {"winning-post", 370'590, 133, 370'590, 370'590, 248'000, 0.99},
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
  const bool possible = shape.inputs >= 1 && shape.aux >= 1 && shape.constraints >= shape.aux &&
                        std::max(shape.a_aux, shape.b_aux) <= shape.aux &&
                        shape.full_width_share >= 0 && shape.full_width_share <= 1 &&
                        shape.log_domain() <= kMaxLogDomain;
  if (!possible) {
    throw Error(Code::bad_argument,
                std::format("no synthetic circuit has this shape. It takes an input, an aux value, "
                            "a constraint for each aux value, at most 2^{} rows, and densities and "
                            "a full-width share of at most 100%.",
                            kMaxLogDomain));
  }
  return Circuit(std::make_shared<Synthetic>(shape));
}

}  // namespace sealant::prover::setup
