// The points of an SRS, streamed: scalars on all cores, their multiples on the platform, and the
// previous batch on its way out meanwhile.
#pragma once

#include <cstddef>
#include <functional>
#include <span>
#include <vector>

#include "prover/setup/setup.h"
#include "prover/srs_builder.h"

namespace sealant::prover::setup {

/// Takes uncompressed points for `offset` bytes into a query. Called on another thread, one call at
/// a time, in no order.
using PointSink = std::function<void(Query, std::size_t offset, std::span<const std::byte>)>;

/// The error for a multiple of the generator that does not decode.
Error off_curve(const Platform& platform);

/// Hands all five queries to `sink`, and returns the verifying key.
VerifyingKey generate_points(const Circuit& circuit, Platform& platform,
                             const SetupOptions& options, const PointSink& sink);

}  // namespace sealant::prover::setup
