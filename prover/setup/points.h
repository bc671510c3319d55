// A circuit's polynomials at tau, streamed on all cores: the scalars of its SRS.
#pragma once

#include "prover/setup/emitter.h"

namespace sealant::prover::setup {

/// Hands all five queries to `sink`, and returns the verifying key.
VerifyingKey generate_points(const Circuit& circuit, Platform& platform,
                             const SetupOptions& options, const PointSink& sink);

}  // namespace sealant::prover::setup
