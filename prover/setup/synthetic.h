// Satisfiable circuits that cost a prover what Filecoin's do.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "prover/setup/circuit.h"

namespace sealant::prover::setup {

struct CircuitShape {
  std::string name;
  std::uint32_t constraints = 0;  ///< Without the row that each input adds.
  std::uint32_t inputs = 0;       ///< With the leading one.
  std::uint32_t aux = 0;
  std::uint32_t a_aux = 0;  ///< How many aux values the A query has a base for.
  std::uint32_t b_aux = 0;
  /// Of the values in aux, a, b and c, from 0 to 1.
  double full_width_share = 0;
  /// Whether the other rows are gates over bits, in SHA-256's proportions, which puts many twos in
  /// a and c. If not, all other values are independent random bits.
  bool gates = false;

  [[nodiscard]] unsigned log_domain() const;
};

inline constexpr unsigned kMinLogDomain = 4;

/// The circuits of a 32 GiB sector: "porep", "snap", "window-post" and "winning-post".
const std::vector<CircuitShape>& filecoin_shapes();
/// Throws bad_argument for another name.
CircuitShape filecoin_shape(std::string_view name);

/// The same sizes, with this share of full-width values and the rest random bits.
CircuitShape with_random_bits(CircuitShape shape, double full_width_share);
/// As filecoin_shape, with the benchmark's fixed mix for PoRep and SnapDeals: 1.5% and random bits.
CircuitShape benchmark_shape(std::string_view name);

/// The same proportions over another domain. The inputs stay, up to an eighth of the domain.
/// Throws bad_argument outside kMinLogDomain to kMaxLogDomain.
CircuitShape scaled(const CircuitShape& shape, unsigned log_domain);

/// Full-width values lie in runs, at the same places in every witness, and each is a product of
/// earlier ones. The bits and the inputs are random, and differ from seed to seed.
/// Throws bad_argument for a shape that no such circuit has.
Circuit synthetic_circuit(const CircuitShape& shape);

}  // namespace sealant::prover::setup
