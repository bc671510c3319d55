// The vectors of prover/prepared/prepare.h for a set-up whose secrets are known. Each point is
// then one multiple of the generator.
#pragma once

#include <span>

#include "prover/prepared/prepare.h"
#include "prover/setup/setup.h"

namespace sealant::prover::setup {

/// `points` is pinned, and has the domain's size.
void write_known_transform(const Secrets& secrets, Platform& platform, prepared::Step which,
                           std::span<const std::uint64_t> bit_rows, std::span<G1Affine> points);

}  // namespace sealant::prover::setup
