// The entry of a build without CUDA.
#include "cuda/platform.h"

namespace sealant::cuda {

std::unique_ptr<prover::Platform> make_platform() {
  throw Error(Code::no_device,
              "this build of Sealant has no CUDA code. Build it on the machine with the GPU, or "
              "with SEALANT_CUDA=ON.");
}

std::string architectures() { return {}; }

}  // namespace sealant::cuda
