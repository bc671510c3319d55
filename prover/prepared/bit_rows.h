// The rows (1 - x) * x = 0, which say that x is a bit. Their a and b are never both zero, but with
// one taken out of a they are whenever x is.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "prover/cpu/quotient.h"
#include "prover/prepared/circuit_rows.h"

namespace sealant::prover::prepared {

/// A bit for each row of the domain. Empty if they are too few to repay two more transforms.
std::vector<std::uint64_t> find_bit_rows(const CircuitRows& circuit, const cpu::Steps& steps);

/// n De, where e is one in these rows and zero in the others.
HostArray<Fr> differentiate_bit_rows(std::span<const std::uint64_t> bit_rows,
                                     const cpu::Quotient& transforms, const cpu::Steps& steps);

}  // namespace sealant::prover::prepared
