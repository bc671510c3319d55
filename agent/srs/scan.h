// Looks for flipped bits in a loaded SRS.
#pragma once

#include <optional>
#include <string>

#include "prover/srs.h"

namespace sealant::agent {

/// A point that is no longer on its curve, as `point 7 of section "h"`. Reads the whole SRS.
std::optional<std::string> find_damaged_point(const prover::Srs& srs);

}  // namespace sealant::agent
