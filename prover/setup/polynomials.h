// From a circuit's polynomials at tau to the points of its SRS.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

#include "prover/field.h"
#include "prover/setup/emitter.h"

namespace sealant::prover::setup {

/// A variable's polynomials u, v and w at tau: its coefficients in a, b and c, each weighted by
/// the row's Lagrange polynomial.
using Column = std::array<Fr, kSides>;

inline void add(Column& sum, const Column& more) {
  for (std::size_t side = 0; side < kSides; ++side) sum[side] = sum[side] + more[side];
}

struct DensityBits {
  std::span<const std::uint64_t> a_aux;
  std::span<const std::uint64_t> b_input;
  std::span<const std::uint64_t> b_aux;
};

class Polynomials {
 public:
  Polynomials(const SrsSizes& sizes, const Secrets& secrets);

  /// L_j(tau) = (tau^n - 1) / n * w^j / (tau - w^j), for the rows from `first_row` on.
  void lagrange_values(std::size_t first_row, std::span<Fr> values) const;

  void emit_h(Emitter& emitter) const;
  /// The points in l, a and b of the aux variables from `first` on.
  void emit_aux(Emitter& emitter, std::size_t first, std::span<const Column> columns,
                const DensityBits& densities) const;
  /// The inputs lead the queries a and b, and make up ic. Their columns leave out their own rows,
  /// which are the last of `rows`. Returns when all points are out.
  VerifyingKey emit_inputs(Emitter& emitter, std::size_t rows, std::span<const Column> columns,
                           std::span<const std::uint64_t> b_input) const;

 private:
  [[nodiscard]] Fr combined(const Column& column) const;

  SrsSizes sizes_;
  Secrets secrets_;
  Fr root_inverse_;
  Fr vanishing_;       ///< tau^n - 1
  Fr lagrange_scale_;  ///< n / (tau^n - 1)
};

}  // namespace sealant::prover::setup
