// Turns the CUDA runtime's results into errors.
#pragma once

#include <cuda_runtime_api.h>

namespace sealant::cuda {

/// Throws unless `result` is success. `action` completes "the GPU failed to ...".
void check(cudaError_t result, const char* action);

}  // namespace sealant::cuda
