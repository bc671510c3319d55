// Calls sppark's kernels on data that is already in GPU memory, as `sealant bench` does ours.

#include <chrono>
#include <cstdio>

// sppark's headers depend on those before them, and its MSM on these four names.
// clang-format off
#include <ff/bls12-381.hpp>
#include <ec/jacobian_t.hpp>
#include <ec/xyzz_t.hpp>

using scalar_t = fr_t;
using point_t = jacobian_t<fp_t>;
using bucket_t = xyzz_t<fp_t>;
using affine_t = bucket_t::affine_t;

#include <msm/pippenger.cuh>
#include <ntt/ntt.cuh>
// clang-format on

#ifndef __CUDA_ARCH__
namespace {

template <class Work>
void time_runs(const gpu_t& gpu, double* milliseconds, size_t runs, Work work) {
  for (size_t run = 0; run < runs; ++run) {
    gpu.sync();
    const auto start = std::chrono::steady_clock::now();
    work();
    gpu.sync();
    const std::chrono::duration<double, std::milli> time = std::chrono::steady_clock::now() - start;
    milliseconds[run] = time.count();
  }
}

}  // namespace

/// The MSM's bases are `tile` over and over. `transformed` gets the first two values of the NTT, in
/// bit-reversed order. Returns false after printing an error.
extern "C" bool time_sppark(uint32_t log_count, const fr_t* scalars, const affine_t* tile,
                            size_t tile_count, size_t runs, point_t* sum, double* msm_ms,
                            fr_t* transformed, double* ntt_ms) try {
  const gpu_t& gpu = select_gpu(0);
  const size_t count = size_t{1} << log_count;
  const dev_ptr_t<fr_t> values{count};
  const dev_ptr_t<affine_t> bases{count};
  gpu.HtoD(values.data(), scalars, count);
  for (size_t i = 0; i < count; i += tile_count) gpu.HtoD(bases.data() + i, tile, tile_count);

  msm_t<bucket_t, point_t, affine_t, fr_t> msm{nullptr, count};
  time_runs(gpu, msm_ms, runs, [&] {
    const RustError error = msm.invoke(*sum, bases, count, values);
    if (error.code != 0) throw cuda_error{error.code, "the MSM failed"};
  });

  stream_t& stream = gpu;
  const auto transform = [&] {
    NTT::Base_dev_ptr(stream, values.data(), log_count, NTT::InputOutputOrder::NR,
                      NTT::Direction::forward, NTT::Type::standard);
  };
  transform();
  gpu.DtoH(transformed, values.data(), 2);
  time_runs(gpu, ntt_ms, runs, transform);
  return true;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return false;
}
#endif
