#include "prover/setup/skewed.h"

#include <algorithm>

#include "prover/field.h"
#include "prover/parallel.h"

namespace sealant::prover::setup {
namespace {

constexpr std::uint32_t kInputs = 2;
constexpr std::uint32_t kTileAux = witness::kMaxBlockValues;
/// Streams below this one belong to the tiles.
constexpr std::uint64_t kInputStream = std::uint64_t{1} << 32;

/// Each value has one row: x * 1 = x, or 1 * x = x.
class Skewed final : public Blueprint {
 public:
  explicit Skewed(unsigned log_domain) : aux_((1U << log_domain) - kInputs) {}

  [[nodiscard]] witness::Shape shape() const override {
    return {.rows = aux_ + kInputs, .inputs = kInputs, .aux = aux_};
  }

  [[nodiscard]] std::size_t tile_count() const override { return divide_up(aux_, kTileAux); }

  void describe(std::size_t index, Tile& tile) const override {
    const auto first = static_cast<std::uint32_t>(index * kTileAux);
    tile.reset(first, first, std::min(kTileAux, aux_ - first));
    for (std::uint32_t i = 0; i < tile.aux_count(); ++i) {
      if (i % 4 == 0) {
        tile.add_row({constant(1)}, {aux(i)}, {aux(i)});
      } else {
        tile.add_row({aux(i)}, {constant(1)}, {aux(i)});
      }
    }
  }

  [[nodiscard]] std::vector<Fr> inputs(std::uint64_t seed) const override {
    Random random = make_random(seed, kInputStream);
    return {kOne, random_scalar(random)};
  }

  void assign(std::uint64_t seed, const Tile& tile, std::span<const Fr> inputs,
              std::span<Fr> values) const override {
    const std::string_view skew = kSkews.at(seed - 1);
    if (skew == "random") {
      Random random = make_random(seed, tile.first_aux());
      std::ranges::generate(values, [&] { return random_scalar(random); });
    } else {
      std::ranges::fill(values, skew == "ones" ? kOne : inputs[1]);
    }
  }

 private:
  std::uint32_t aux_;
};

}  // namespace

Circuit skewed_circuit(unsigned log_domain) {
  return Circuit(std::make_shared<Skewed>(log_domain));
}

}  // namespace sealant::prover::setup
