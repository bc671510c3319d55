// Another program on the card, for the benchmark's steps that share one.
//   gpu_neighbour take SIZE    opens a context, uses so much memory, and ends
//   gpu_neighbour hold SIZE    the same, but prints "ready" and keeps both until it is killed
//   gpu_neighbour leave SIZE   as hold, with all the card's free memory but so much
#include <cuda_runtime_api.h>
#include <unistd.h>

#include <algorithm>
#include <iostream>
#include <string_view>

#include "io/base/error.h"
#include "io/base/units.h"

namespace {

void check(cudaError_t status) {
  if (status != cudaSuccess) {
    throw sealant::Error(sealant::Code::device_failed, cudaGetErrorString(status));
  }
}

void run(std::string_view mode, std::size_t bytes) {
  std::size_t free = 0;
  std::size_t total = 0;
  check(cudaMemGetInfo(&free, &total));
  if (mode == "leave") bytes = free - std::min(free, bytes);
  if (bytes != 0) {
    void* memory = nullptr;
    check(cudaMalloc(&memory, bytes));
    check(cudaMemset(memory, 1, bytes));
    check(cudaDeviceSynchronize());
  }
  if (mode == "take") return;
  std::cout << "ready\n" << std::flush;
  pause();
}

}  // namespace

int main(int count, char** words) {
  try {
    const std::string_view mode = count == 3 ? words[1] : "";
    if (mode != "take" && mode != "hold" && mode != "leave") {
      std::cerr << "Usage: gpu_neighbour take|hold|leave SIZE\n";
      return 2;
    }
    run(mode, sealant::parse_size(words[2]));
  } catch (const std::exception& error) {
    std::cerr << "gpu_neighbour: " << error.what() << '\n';
    return 1;
  }
}
