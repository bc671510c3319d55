// A circuit that any aux values satisfy, to compare a prover's time on skewed and random ones.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "prover/setup/circuit.h"

namespace sealant::prover::setup {

/// The aux values of the witnesses with seeds 1, 2 and 3: random and full-width, all the same
/// full-width value, and all one.
inline constexpr std::array<std::string_view, 3> kSkews = {"random", "repeated", "ones"};

/// It fills the domain. A quarter of its aux values are in B, as in PoRep, and the others in A.
Circuit skewed_circuit(unsigned log_domain);

}  // namespace sealant::prover::setup
