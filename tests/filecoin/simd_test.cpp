// Our own arithmetic in the scalar field, against blst's.
#include <array>
#include <catch2/catch_test_macros.hpp>
#include <random>
#include <vector>

#include "prover/filecoin/hash/hashes.h"
#include "prover/filecoin/hash/simd.h"

using namespace sealant::filecoin;

namespace {

using Eight = std::array<Fr, kSimdWays>;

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

void check_simd(const SimdFr& found, auto expected_at) {
  Eight values;
  store_simd(found, values.data(), 1);
  for (std::size_t way = 0; way < kSimdWays; ++way) {
    REQUIRE(bytes_of(values[way]) == bytes_of(expected_at(way)));
    REQUIRE(sealant::prover::is_reduced(values[way]));
  }
}

}  // namespace

TEST_CASE("A sum of products that is reduced once equals blst's") {
  std::mt19937_64 random(1);
  const Fr largest = kZero - Fr{{1}};
  for (int round = 0; round < 5000; ++round) {
    std::vector<Fr> x;
    std::vector<Fr> k;
    Fr sum = kZero;
    while (std::ssize(x) < round % 33) {
      x.push_back(round < 33 ? largest : draw(random));
      k.push_back(round < 33 ? largest : draw(random));
      sum = sum + (x.back() * k.back());
    }
    REQUIRE(std::bit_cast<Words>(dot(x.data(), k.data(), x.size())) == std::bit_cast<Words>(sum));
  }
}

TEST_CASE("SIMD arithmetic computes what blst computes", "[simd]") {
  if (!processor_has_simd()) SKIP("This processor has no AVX-512 IFMA.");
  std::mt19937_64 random(1);
  for (int round = 0; round < 500; ++round) {
    std::array<Eight, kMaxPoseidonWidth> x;
    std::vector<SimdFr> vectors;
    std::vector<Fr> k;
    for (Eight& values : x) {
      for (Fr& value : values) value = draw(random);
      vectors.push_back(load_simd(values.data()));
      k.push_back(draw(random));
    }
    const std::vector<SimdConstant> constants(k.begin(), k.end());
    const std::array<std::int8_t, kSimdWays> conditions = {0, 1, 1, 0, 1, 0, 0, 1};

    check_simd(vectors[0] + vectors[1], [&](auto i) { return x[0][i] + x[1][i]; });
    check_simd(vectors[0] - vectors[1], [&](auto i) { return x[0][i] - x[1][i]; });
    check_simd(vectors[0] * vectors[1], [&](auto i) { return x[0][i] * x[1][i]; });
    check_simd(vectors[0] + constants[0], [&](auto i) { return x[0][i] + k[0]; });
    check_simd(vectors[0] - constants[0], [&](auto i) { return x[0][i] - k[0]; });
    check_simd(add_multiple(vectors[0], vectors[1], constants[0]),
               [&](auto i) { return x[0][i] + (x[1][i] * k[0]); });
    check_simd(select(conditions.data(), vectors[0], vectors[1]),
               [&](auto i) { return x[1 - conditions[i]][i]; });
    check_simd(dot(vectors.data(), constants.data(), vectors.size()), [&](auto i) {
      Fr sum = kZero;
      for (std::size_t j = 0; j < x.size(); ++j) sum = sum + (x[j][i] * k[j]);
      return sum;
    });
  }
}
