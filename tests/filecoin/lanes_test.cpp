// The arithmetic on eight elements at once, against blst's.
#include <array>
#include <catch2/catch_test_macros.hpp>
#include <random>
#include <vector>

#include "prover/filecoin/hash/hashes.h"
#include "prover/filecoin/hash/lanes.h"

using namespace sealant::filecoin;

namespace {

using Eight = std::array<Fr, kLaneCount>;

/// Half of the values have limbs at the edges of their range.
Fr draw(std::mt19937_64& random) {
  const Fr near_zero = {{random() % 3}};
  switch (random() % 6) {
    case 0:
      return near_zero;
    case 1:
      return kZero - near_zero;
    case 2:
      return {{~std::uint64_t{0}, ~std::uint64_t{0}, ~std::uint64_t{0}, random() >> 2}};
    default:
      return {{random(), random(), random(), random() >> 2}};
  }
}

void check_lanes(const LaneFr& found, auto expected_at) {
  Eight values;
  store_lanes(found, values.data(), 1);
  for (std::size_t lane = 0; lane < kLaneCount; ++lane) {
    REQUIRE(bytes_of(values[lane]) == bytes_of(expected_at(lane)));
    REQUIRE(sealant::prover::is_reduced(values[lane]));
  }
}

}  // namespace

TEST_CASE("Lanes compute what blst computes", "[lanes]") {
  if (!processor_has_lanes()) SKIP("This processor has no AVX-512 IFMA.");
  std::mt19937_64 random(1);
  for (int round = 0; round < 500; ++round) {
    std::array<Eight, kMaxPoseidonWidth> x;
    std::vector<LaneFr> lanes;
    std::vector<Fr> k;
    for (Eight& values : x) {
      for (Fr& value : values) value = draw(random);
      lanes.push_back(load_lanes(values.data()));
      k.push_back(draw(random));
    }
    const std::vector<LaneConstant> constants(k.begin(), k.end());
    const std::array<std::int8_t, kLaneCount> conditions = {0, 1, 1, 0, 1, 0, 0, 1};

    check_lanes(lanes[0] + lanes[1], [&](auto i) { return x[0][i] + x[1][i]; });
    check_lanes(lanes[0] - lanes[1], [&](auto i) { return x[0][i] - x[1][i]; });
    check_lanes(lanes[0] * lanes[1], [&](auto i) { return x[0][i] * x[1][i]; });
    check_lanes(lanes[0] + constants[0], [&](auto i) { return x[0][i] + k[0]; });
    check_lanes(lanes[0] - constants[0], [&](auto i) { return x[0][i] - k[0]; });
    check_lanes(add_multiple(lanes[0], lanes[1], constants[0]),
                [&](auto i) { return x[0][i] + (x[1][i] * k[0]); });
    check_lanes(select(conditions.data(), lanes[0], lanes[1]),
                [&](auto i) { return x[1 - conditions[i]][i]; });
    check_lanes(dot(lanes.data(), constants.data(), lanes.size()), [&](auto i) {
      Fr sum = kZero;
      for (std::size_t j = 0; j < x.size(); ++j) sum = sum + (x[j][i] * k[j]);
      return sum;
    });
  }
}
