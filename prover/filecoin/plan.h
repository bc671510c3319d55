// What is the same in every witness of a circuit: where its units lie, and its densities.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "ipc/witness/format.h"
#include "prover/filecoin/facts.h"

namespace sealant::filecoin {

struct Plan {
  witness::Shape head;  ///< With the leading one.
  witness::Shape unit;
  std::size_t units = 0;

  /// A bit for each variable.
  std::vector<std::uint64_t> a_aux;
  std::vector<std::uint64_t> b_input;
  std::vector<std::uint64_t> b_aux;

  /// The rows and variables that precede a unit.
  [[nodiscard]] witness::Shape before(std::size_t index) const {
    const auto n = static_cast<std::uint32_t>(index);
    return {head.rows + (n * unit.rows), head.inputs + (n * unit.inputs),
            head.aux + (n * unit.aux)};
  }

  /// After the last unit comes a row for each input.
  [[nodiscard]] witness::Shape shape() const {
    const witness::Shape end = before(units);
    return {end.rows + end.inputs, end.inputs, end.aux};
  }

  [[nodiscard]] CircuitCounts counts() const;
};

/// Runs the circuit's head and one unit, on the first call for it.
const Plan& plan_of(const Circuit& circuit);

}  // namespace sealant::filecoin
