// The transforms against polynomials evaluated by Horner's rule.
#include "cuda/ntt/ntt.h"

#include <catch2/generators/catch_generators.hpp>

#include "cuda/device/intrinsics.cuh"
#include "prover/field.h"
#include "prover/setup/blueprint.h"
#include "tests/cuda/gpu.h"

using namespace sealant;
using namespace sealant::prover;
using namespace sealant::test;
using cuda::Buffer;

namespace {

struct Domain {
  Domain(unsigned log_size, bool fp64, unsigned log_tile) : log(log_size), size(1U << log_size) {
    cuda::Carver measure;
    twiddles = cuda::Twiddles(measure, log_size, {fp64, log_tile});
    memory = Buffer(Buffer::Kind::device, measure.used());
    cuda::Carver carver(memory.data());
    twiddles = cuda::Twiddles(carver, log_size, {fp64, log_tile});
    cuda::compute_twiddles(stepper.compute, twiddles);
  }

  std::vector<Fr> random_values() {
    std::vector<Fr> values(size);
    for (Fr& value : values) value = setup::random_scalar(random);
    return values;
  }

  /// Of bit-reversed coefficients.
  [[nodiscard]] Fr evaluate(const Buffer& coefficients, const Fr& x) const {
    Fr sum{};
    for (unsigned i = size; i-- > 0;)
      sum = sum * x + coefficients.data<Fr>()[cuda::reverse_bits(i, log)];
    return sum;
  }

  /// The polynomial through `values` at `x`, by the barycentric formula.
  [[nodiscard]] Fr interpolant(const std::vector<Fr>& values, const Fr& x) const {
    const Powers roots(root_of_unity(log), log);
    std::vector<Fr> gaps(size);
    for (unsigned i = 0; i < size; ++i) gaps[i] = x - roots[i];
    invert_all(gaps);
    Fr sum{};
    for (unsigned i = 0; i < size; ++i) sum = sum + values[i] * roots[i] * gaps[i];
    return sum * (power(x, size) - kOne) * inverse(from_integer(size));
  }

  unsigned log;
  unsigned size;
  setup::Random random{log};
  Buffer memory;
  cuda::Stepper stepper;
  cuda::Twiddles twiddles;
};

Buffer scaled_copy(std::vector<Fr> values, const cuda::Fr& scale) {
  for (Fr& value : values) value = value * std::bit_cast<Fr>(scale);
  return pinned_copy(values);
}

void check_quotient(Domain& domain) {
  const std::vector<Fr> a = domain.random_values();
  const std::vector<Fr> b = domain.random_values();
  std::vector<Fr> c(domain.size);
  for (unsigned i = 0; i < domain.size; ++i) c[i] = a[i] * b[i];

  const cuda::QuotientScales scales(domain.log);
  const std::array vectors{scaled_copy(a, scales.a), scaled_copy(b, scales.b),
                           scaled_copy(c, scales.c)};
  const auto vector = [&](int i) { return vectors[i].data<cuda::Fr>(); };
  cuda::extend(domain.stepper, domain.twiddles, vector(0));
  cuda::multiply_extended(domain.stepper, domain.twiddles, vector(1), vector(0));
  cuda::finish_quotient(domain.stepper, domain.twiddles, vector(2), vector(1));
  domain.stepper.finish();

  const Fr x = setup::random_scalar(domain.random);
  const Fr h = from_words(std::bit_cast<Words>(domain.evaluate(vectors[2], x)));
  const Fr rest = domain.interpolant(a, x) * domain.interpolant(b, x) - domain.interpolant(c, x);
  CHECK((h * (power(x, domain.size) - kOne) == rest));
}

/// Returns the coefficients, times n.
Buffer check_interpolation(Domain& domain, const std::vector<Fr>& values) {
  Buffer data = pinned_copy(values);
  cuda::interpolate(domain.stepper, domain.twiddles, data.data<cuda::Fr>());
  domain.stepper.finish();
  const Fr x = setup::random_scalar(domain.random);
  CHECK(std::ranges::all_of(std::span(data.data<Fr>(), domain.size),
                            [](const Fr& value) { return is_reduced(value); }));
  CHECK((domain.evaluate(data, x) == from_integer(domain.size) * domain.interpolant(values, x)));
  return data;
}

void check_derivative(Domain& domain, const std::vector<Fr>& values, const Buffer& coefficients) {
  const Buffer data = pinned_copy(values);
  cuda::differentiate(domain.stepper, domain.twiddles, data.data<cuda::Fr>());
  domain.stepper.finish();
  for (unsigned i = 0; i < domain.size; ++i) {
    Fr& coefficient = coefficients.data<Fr>()[i];
    coefficient = coefficient * from_integer(cuda::reverse_bits(i, domain.log));
  }
  const Fr x = setup::random_scalar(domain.random);
  const std::vector derivative(data.data<Fr>(), data.data<Fr>() + domain.size);
  CHECK((domain.interpolant(derivative, x) == domain.evaluate(coefficients, x)));
}

void check_transforms(unsigned log_size, unsigned log_tile) {
  for (const bool fp64 : {false, true}) {
    CAPTURE(log_size, log_tile, fp64);
    Domain domain(log_size, fp64, log_tile);
    check_quotient(domain);
    const std::vector<Fr> values = domain.random_values();
    check_derivative(domain, values, check_interpolation(domain, values));
  }
}

}  // namespace

TEST_CASE("GPU: transforms in one pass and in two", "[small]") {
  gpu();
  for (unsigned log_size = 0; log_size <= 13; ++log_size)
    check_transforms(log_size, cuda::kLogTile);
}

TEST_CASE("GPU: transforms in up to three passes of small tiles", "[small]") {
  gpu();
  for (unsigned log_size = 5; log_size <= 10; ++log_size) check_transforms(log_size, 4);
  for (unsigned log_size = 11; log_size <= 15; ++log_size) check_transforms(log_size, 6);
}

TEST_CASE("GPU: transforms of large domains") {
  if (emulated()) SKIP("too slow without a card");
  for (unsigned log_size = 14; log_size <= 20; ++log_size)
    check_transforms(log_size, cuda::kLogTile);
}

TEST_CASE("GPU: transforms of zeros, and of the largest values", "[small]") {
  gpu();
  Domain domain(11, GENERATE(false, true), cuda::kLogTile);
  Words largest = kModulus;
  --largest[0];
  const std::vector values(domain.size, GENERATE_COPY(kZero, std::bit_cast<Fr>(largest)));
  check_derivative(domain, values, check_interpolation(domain, values));
}
