// The CPU back end: the default without a GPU, and the reference for it.
#pragma once

#include <memory>

#include "prover/backend.h"

namespace sealant::prover::cpu {

/// Proves one partition at a time, on all cores, and holds no result back.
std::unique_ptr<Backend> make_backend();

}  // namespace sealant::prover::cpu
