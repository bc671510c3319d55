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
  /// What precedes each part of the first unit. Most circuits' units are one part.
  std::vector<witness::Shape> parts;

  /// A bit for each variable.
  std::vector<std::uint64_t> a_aux;
  std::vector<std::uint64_t> b_input;
  std::vector<std::uint64_t> b_aux;

  /// The rows and variables that precede a unit, or a part of it.
  [[nodiscard]] witness::Shape before(std::size_t index, std::size_t part = 0) const {
    const auto n = static_cast<std::uint32_t>(index);
    const witness::Shape& first = parts[part];
    return {first.rows + (n * unit.rows), first.inputs + (n * unit.inputs),
            first.aux + (n * unit.aux)};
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
