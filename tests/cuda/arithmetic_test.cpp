// The GPU's fields against blst's, on operands that stress the carries.
#include <bit>
#include <cstring>
#include <random>

#include "cuda/field/elements.h"
#include "prover/group.h"
#include "tests/cuda/formulas.h"
#include "tests/cuda/gpu.h"

using namespace sealant;
using namespace sealant::test;
using cuda::Fp;
using cuda::Fp2;
using cuda::Fr;

namespace {

struct FrOperations {
  using Field = blst_fr;
  static constexpr auto field_add = blst_fr_add;
  static constexpr auto field_sub = blst_fr_sub;
  static constexpr auto field_mul = blst_fr_mul;
  static constexpr auto field_square = blst_fr_sqr;
  static constexpr auto field_invert = blst_fr_inverse;
};

template <class F>
std::vector<F> operands(std::size_t count) {
  F largest = F::modulus();
  largest.limbs[0] -= 1;
  std::vector<F> values{F{}, F{{1}}, F::one(), largest};
  std::mt19937 random(count);
  while (values.size() < count) {
    const std::array<cuda::u32, 5> extremes{0, 1, 0x80000000, 0xfffffffe, 0xffffffff};
    F value{};
    for (auto& limb : value.limbs)
      limb = values.size() % 2 == 0 ? extremes[random() % 5] : random();
    const cuda::u32 top = largest.limbs.back();
    value.limbs.back() = values.size() % 3 == 0 ? top - 1 : value.limbs.back() % top;
    values.push_back(value);
  }
  return values;
}

template <class Blst, class F>
void check_formulas(const std::vector<F>& values, unsigned formulas) {
  using Field = typename Blst::Field;
  gpu();
  const auto count = static_cast<unsigned>(values.size());
  const cuda::Buffer input = pinned_copy(values);
  const cuda::Buffer output = pinned_copy(std::vector<F>(count * count * kFormulas));
  cuda::Stream stream;
  apply_formulas(stream, input.data<F>(), count, output.data<F>());
  stream.finish();

  for (unsigned pair = 0; pair < count * count; ++pair) {
    const auto x = std::bit_cast<Field>(values[pair / count]);
    const auto y = std::bit_cast<Field>(values[pair % count]);
    const Field zero{};
    std::array<Field, kFormulas> expected{};
    Blst::field_add(&expected[kSum], &x, &y);
    Blst::field_sub(&expected[kDifference], &x, &y);
    Blst::field_sub(&expected[kNegative], &zero, &x);
    Blst::field_mul(&expected[kProduct], &x, &y);
    if (std::is_same_v<F, Fr>) expected[kShoupProduct] = expected[kProduct];
    Blst::field_square(&expected[kSquare], &x);
    Blst::field_invert(&expected[kInverse], &expected[kDifference]);
    Blst::field_mul(&expected[kCross], &expected[kDifference], &y);
    for (unsigned formula = 0; formula < formulas; ++formula) {
      CAPTURE(formula, pair);
      const F* result = output.data<F>() + (pair * kFormulas) + formula;
      REQUIRE(std::ranges::equal(std::as_bytes(std::span(result, 1)),
                                 std::as_bytes(std::span(&expected[formula], 1))));
    }
  }
}

}  // namespace

TEST_CASE("GPU: Fr", "[small]") {
  check_formulas<FrOperations>(operands<Fr>(120), kShoupProduct + 1);
}

TEST_CASE("GPU: Fp", "[small]") {
  check_formulas<prover::Curve<prover::G1Affine>>(operands<Fp>(120), kFormulas);
}

TEST_CASE("GPU: Fp2", "[small]") {
  const std::vector<Fp> parts = operands<Fp>(9);
  std::vector<Fp2> values;
  for (const Fp& c0 : parts) {
    for (const Fp& c1 : parts) values.push_back({c0, c1});
  }
  check_formulas<prover::Curve<prover::G2Affine>>(values, kFormulas);
}
