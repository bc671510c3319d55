# shellcheck shell=bash
# What Filecoin's crates need to build with supraseal-c2.

# The published supraseal-c2 has no code of its own for an H100, and is at its best with it. Cargo
# does not rebuild it when this changes, so every command that may build it has to call this.
use_peer_flags() {
  export NVCC_APPEND_FLAGS="-gencode arch=compute_90,code=sm_90" NVCC_CCBIN=${CXX:-c++}
}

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
