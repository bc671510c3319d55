#include "prover/field.h"

#include <algorithm>
#include <bit>

namespace sealant::prover {
namespace {

std::vector<Fr> geometric_series(const Fr& first, const Fr& ratio, std::size_t count) {
  std::vector<Fr> series(count, first);
  for (std::size_t i = 1; i < count; ++i) series[i] = series[i - 1] * ratio;
  return series;
}

}  // namespace

bool is_reduced(const Words& words) {
  return std::lexicographical_compare(words.rbegin(), words.rend(), kModulus.rbegin(),
                                      kModulus.rend());
}

bool is_reduced(const Fr& x) { return is_reduced(std::bit_cast<Words>(x)); }

Fr from_words(const Words& words) {
  Fr x;
  blst_fr_from_uint64(&x, words.data());
  return x;
}

Words to_words(const Fr& x) {
  Words words;
  blst_uint64_from_fr(words.data(), &x);
  return words;
}

Fr from_integer(std::int64_t value) {
  const auto bits = static_cast<std::uint64_t>(value);
  return value < 0 ? -from_words({0 - bits}) : from_words({bits});
}

Fr power(Fr base, std::uint64_t exponent) {
  Fr result = kOne;
  for (; exponent != 0; exponent >>= 1, base = base * base) {
    if ((exponent & 1) != 0) result = result * base;
  }
  return result;
}

Fr inverse(const Fr& x) {
  Fr result;
  blst_fr_inverse(&result, &x);
  return result;
}

void invert_all(std::span<Fr> values) {
  std::vector<Fr> before(values.size());
  Fr running = kOne;
  for (std::size_t i = 0; i < values.size(); ++i) {
    before[i] = running;
    running = running * values[i];
  }
  running = inverse(running);
  for (std::size_t i = values.size(); i-- > 0;) {
    const Fr value = values[i];
    values[i] = running * before[i];
    running = running * value;
  }
}

Fr root_of_unity(unsigned log_size) {
  // 7 generates the multiplicative group, whose order is 2^32 times an odd number.
  constexpr unsigned kTwoAdicity = 32;
  const Fr generator = from_integer(7);
  Fr root = kOne;
  for (unsigned bit = 255; bit >= kTwoAdicity; --bit) {
    root = root * root;
    if (((kModulus[bit / 64] >> (bit % 64)) & 1) != 0) root = root * generator;
  }
  return power(root, std::uint64_t{1} << (kTwoAdicity - log_size));
}

Powers::Powers(const Fr& base, unsigned log_count, const Fr& scale)
    : low_bits_(log_count / 2),
      low_(geometric_series(kOne, base, std::size_t{1} << low_bits_)),
      high_(
          geometric_series(scale, low_.back() * base, std::size_t{1} << (log_count - low_bits_))) {}

}  // namespace sealant::prover
