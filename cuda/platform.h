// The GPU back end's entry. It links, and says why it is unusable, in builds without CUDA too.
#pragma once

#include <memory>
#include <string>

#include "prover/platform.h"

namespace sealant::cuda {

/// Throws no_device, with the cause and the remedy, where there is no usable GPU. Its back ends
/// leave `headroom_bytes` of a card free, as sharing.h says.
std::unique_ptr<prover::Platform> make_platform(std::uint64_t headroom_bytes = 0);

/// The architectures this build has code for, as "sm_86 sm_90"; empty without CUDA.
std::string architectures();

}  // namespace sealant::cuda
