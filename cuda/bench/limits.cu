#include "cuda/bench/limits.h"
#include "cuda/device/launch.cuh"
#include "cuda/field/memory.cuh"
#include "cuda/field/montgomery.cuh"

namespace sealant::cuda {
namespace {

template <class F>
struct RepeatProducts {
  static constexpr const char* kName = "products";
  static constexpr u32 kThreads = 256;
  static constexpr u32 kBlocks = 2;

  F* values;
  u32 products;

  SEALANT_INLINE void operator()(u32 thread) const {
    F x{{thread + 2}};
    F y{{thread + 3}};
    SEALANT_ROLLED
    for (u32 i = 0; i < products; i += 2) {
      x = x * y;
      y = y * x;
    }
    store(values + thread, y);
  }
};

}  // namespace

void repeat_products(Stream& stream, Fp* values, u32 threads, u32 products) {
  launch_threads(stream, threads, RepeatProducts<Fp>{values, products});
}

void repeat_products(Stream& stream, Fr* values, u32 threads, u32 products) {
  launch_threads(stream, threads, RepeatProducts<Fr>{values, products});
}

}  // namespace sealant::cuda
