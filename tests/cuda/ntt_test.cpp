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
  Domain(unsigned log_size, unsigned log_table, unsigned log_constants)
      : log(log_size), size(1U << log_size) {
    cuda::Carver carver(memory.data());
    twiddles = cuda::Twiddles(carver, log_size, log_table, log_constants);
    cuda::compute_twiddles(lane.compute, twiddles);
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
  Buffer memory{Buffer::Kind::device, (4 * sizeof(Fr) * size) + 1024};
  cuda::Lane lane;
  cuda::Twiddles twiddles;
};

Buffer scaled_copy(std::vector<Fr> values, const cuda::Fr& scale) {
  for (Fr& value : values) value = value * std::bit_cast<Fr>(scale);
  return pinned_copy(values);
}

void check_quotient(unsigned log_size, unsigned log_table, unsigned log_constants) {
  CAPTURE(log_size, log_table, log_constants);
  Domain domain(log_size, log_table, log_constants);
  const std::vector<Fr> a = domain.random_values();
  const std::vector<Fr> b = domain.random_values();
  std::vector<Fr> c(domain.size);
  for (unsigned i = 0; i < domain.size; ++i) c[i] = a[i] * b[i];

  const cuda::QuotientScales scales(log_size);
  const std::array vectors{scaled_copy(a, scales.a), scaled_copy(b, scales.b),
                           scaled_copy(c, scales.c)};
  const auto vector = [&](int i) { return vectors[i].data<cuda::Fr>(); };
  cuda::extend(domain.lane, domain.twiddles, vector(0));
  cuda::multiply_extended(domain.lane, domain.twiddles, vector(1), vector(0));
  cuda::finish_quotient(domain.lane, domain.twiddles, vector(2), vector(1));
  domain.lane.finish();

  const Fr x = setup::random_scalar(domain.random);
  const Fr h = from_words(std::bit_cast<Words>(domain.evaluate(vectors[2], x)));
  const Fr rest = domain.interpolant(a, x) * domain.interpolant(b, x) - domain.interpolant(c, x);
  CHECK((h * (power(x, domain.size) - kOne) == rest));
}

}  // namespace

TEST_CASE("GPU: the quotient, in one pass and in two", "[small]") {
  gpu();
  for (unsigned log_size = 0; log_size <= 13; ++log_size) {
    check_quotient(log_size, log_size, log_size);
    check_quotient(log_size, log_size / 2, 0);
  }
}

TEST_CASE("GPU: the quotient, with a pass of two columns") {
  gpu();
  check_quotient(19, 17, 10);
}

TEST_CASE("GPU: the quotient, in three passes") {
  gpu();
  check_quotient(20, 17, 16);
}

TEST_CASE("GPU: interpolation", "[small]") {
  gpu();
  Domain domain(GENERATE(0U, 1U, 9U, 10U, 11U, 14U), 0, 0);
  const std::vector<Fr> values = domain.random_values();
  const Buffer data = pinned_copy(values);
  cuda::interpolate(domain.lane, domain.twiddles, data.data<cuda::Fr>());
  domain.lane.finish();
  const Fr x = setup::random_scalar(domain.random);
  CHECK((domain.evaluate(data, x) == from_integer(domain.size) * domain.interpolant(values, x)));
}
