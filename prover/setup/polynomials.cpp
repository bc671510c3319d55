#include "prover/setup/polynomials.h"

#include <algorithm>
#include <bit>
#include <vector>

#include "prover/field.h"
#include "prover/parallel.h"
#include "prover/values.h"

namespace sealant::prover::setup {
namespace {

constexpr std::size_t kGrain = 1 << 14;

/// The set bits from `begin` to `end`.
std::size_t count_between(std::span<const std::uint64_t> bits, std::size_t begin, std::size_t end) {
  const auto below = [&](std::size_t index) -> std::size_t {
    return index % 64 == 0 ? 0 : std::popcount(bits[index / 64] << (64 - (index % 64)));
  };
  return count_bits(bits.subspan(begin / 64, (end / 64) - (begin / 64))) + below(end) -
         below(begin);
}

/// Copies one side of the columns whose variables are in a density. `first` is the first's index.
std::span<const Fr> gather(std::span<const Column> columns, std::size_t side,
                           std::span<const std::uint64_t> density, std::size_t first,
                           std::span<Fr> out) {
  parallel_ranges(columns.size(), kGrain, [&](std::size_t begin, std::size_t end) {
    std::size_t next = count_between(density, first, first + begin);
    for (std::size_t i = begin; i < end; ++i) {
      if (bit_at(density, first + i)) out[next++] = columns[i][side];
    }
  });
  return out.first(count_between(density, first, first + columns.size()));
}

}  // namespace

Polynomials::Polynomials(const SrsSizes& sizes, const Secrets& secrets)
    : sizes_(sizes),
      secrets_(secrets),
      root_inverse_(inverse(root_of_unity(std::countr_zero(sizes.domain())))),
      vanishing_(power(secrets.tau, sizes.domain()) - kOne),
      lagrange_scale_(from_words({sizes.domain()}) * inverse(vanishing_)) {}

void Polynomials::lagrange_values(std::size_t first_row, std::span<Fr> values) const {
  // As 1 / (tau * w^-j - 1), which saves a product.
  Fr running = lagrange_scale_ * secrets_.tau * power(root_inverse_, first_row);
  for (Fr& value : values) {
    value = running - lagrange_scale_;
    running = running * root_inverse_;
  }
  invert_all(values);
}

Fr Polynomials::combined(const Column& column) const {
  return (secrets_.beta * column[0]) + (secrets_.alpha * column[1]) + column[2];
}

// tau^k * (tau^n - 1) / delta.
void Polynomials::emit_h(Emitter& emitter) const {
  const Powers powers(secrets_.tau, std::countr_zero(sizes_.domain()),
                      vanishing_ * inverse(secrets_.delta));
  const std::span<Fr> staging = emitter.staging();
  for (std::size_t first = 0; first < sizes_.h; first += staging.size()) {
    const auto scalars = staging.first(std::min(staging.size(), sizes_.h - first));
    parallel_ranges(scalars.size(), kGrain, [&](std::size_t begin, std::size_t end) {
      for (std::size_t i = begin; i < end; ++i) {
        scalars[i] = powers[static_cast<std::uint32_t>(first + i)];
      }
    });
    emitter.emit(Query::h, first, scalars);
  }
}

void Polynomials::emit_aux(Emitter& emitter, std::size_t first, std::span<const Column> columns,
                           const DensityBits& densities) const {
  const Fr by_delta = inverse(secrets_.delta);
  const std::span<Fr> staging = emitter.staging();
  std::size_t next_a = sizes_.ic + count_between(densities.a_aux, 0, first);
  std::size_t next_b = count_bits(densities.b_input) + count_between(densities.b_aux, 0, first);
  while (!columns.empty()) {
    const auto part = columns.first(std::min(staging.size(), columns.size()));
    parallel_ranges(part.size(), kGrain, [&](std::size_t begin, std::size_t end) {
      for (std::size_t i = begin; i < end; ++i) staging[i] = combined(part[i]) * by_delta;
    });
    emitter.emit(Query::l, first, staging.first(part.size()));
    const auto a = gather(part, 0, densities.a_aux, first, staging);
    emitter.emit(Query::a, next_a, a);
    const auto b = gather(part, 1, densities.b_aux, first, staging);
    emitter.emit_b(next_b, b);
    first += part.size();
    next_a += a.size();
    next_b += b.size();
    columns = columns.subspan(part.size());
  }
}

VerifyingKey Polynomials::emit_inputs(Emitter& emitter, std::size_t rows,
                                      std::span<const Column> columns,
                                      std::span<const std::uint64_t> b_input) const {
  std::vector<Fr> a(sizes_.ic);
  lagrange_values(rows - sizes_.ic, a);
  std::vector<Fr> b;
  std::vector<Fr> ic;
  const Fr by_gamma = inverse(secrets_.gamma);
  for (std::size_t i = 0; const auto& [u, v, w] : columns) {
    a[i] = a[i] + u;
    if (bit_at(b_input, i)) b.push_back(v);
    ic.push_back(combined({a[i++], v, w}) * by_gamma);
  }
  emitter.emit(Query::a, 0, a);
  emitter.emit_b(0, b);
  return emitter.finish(secrets_, ic);
}

}  // namespace sealant::prover::setup
