// Insecure parameters for Filecoin's circuits. Their secrets are in the source: anyone can forge a
// proof for them, and the chain accepts none of theirs.
#pragma once

#include <filesystem>

#include "prover/filecoin/facts.h"
#include "prover/platform.h"
#include "prover/srs.h"

namespace sealant::filecoin {

/// Writes the circuit's `.params` and `.vk` under their published names, unless the folder has a
/// `.params` of that name, and returns its path. A file takes its name only once it is whole. It
/// also writes a key that aggregates up to 16 proofs. Throws bad_argument for the folder that
/// Filecoin's software reads by default, or io_failed.
std::filesystem::path write_test_parameters(const Circuit& circuit, prover::Platform& platform,
                                            const std::filesystem::path& folder,
                                            const prover::Progress& progress = {});

/// Writes to `folder` what `sealant params prepare` would for the file above, but from its secrets,
/// in a fraction of the time. Returns the path.
std::filesystem::path write_test_prepared(const Circuit& circuit,
                                          const std::filesystem::path& params,
                                          prover::Platform& platform,
                                          const std::filesystem::path& folder,
                                          const prover::Progress& progress = {});

}  // namespace sealant::filecoin
