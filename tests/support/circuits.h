// Small circuits written out row by row, and the right answer for any circuit.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "prover/backend.h"
#include "prover/setup/circuit.h"

namespace sealant::test {

struct Corner {
  std::string name;
  std::function<prover::setup::Circuit()> make;
};

/// Circuits and witnesses at the edges of what a back end must handle.
std::vector<Corner> corners();

/// x[i] * x[i + 1] = y[i] for `count` values x, a quarter each of them zero, one, small and
/// full-width, and one input besides the one: `count` + 2 rows.
prover::setup::Circuit mixed_circuit(std::uint32_t count);

/// The sums for a satisfying witness, under an SRS from the default secrets. They come from the
/// rows' polynomials at tau: no transform, no multi-scalar product and no query is involved.
prover::QuerySums expected_sums(const prover::VerifyingKey& vk,
                                const prover::setup::Assignment& assignment);

}  // namespace sealant::test
