# shellcheck shell=bash
# What Filecoin's crates need to build with supraseal-c2.

# The feature that calls supraseal-c2 also compiles GPU kernels for hashing and links the driver.
# Neither is used here, so the kernels are only preprocessed and the driver is the toolkit's stub.
use_cuda_stub() {
  local toolkit stubs=$CARGO_TARGET_DIR/cuda-stub
  toolkit=$(command -v nvcc) || {
    echo "Filecoin's crates need nvcc to build. Use ./run test filecoin, which installs it." >&2
    exit 2
  }
  toolkit=${toolkit%/bin/nvcc}
  mkdir -p "$stubs"
  ln -sf "$toolkit/targets/x86_64-linux/lib/stubs/libcuda.so" "$stubs/libcuda.so.1"
  export CUDA_LIBRARY_PATH=$toolkit EC_GPU_CUDA_NVCC_ARGS=--preprocess NVCC_CCBIN=${CXX:-c++}
  export LD_LIBRARY_PATH=${LD_LIBRARY_PATH:+$LD_LIBRARY_PATH:}$stubs
}
