#include "cuda/bench/timing.h"

#include <algorithm>
#include <chrono>
#include <format>
#include <numeric>

#include "io/base/error.h"
#include "prover/parallel.h"
#include "prover/setup/blueprint.h"

namespace sealant::cuda {
namespace {

constexpr std::size_t kGrain = 1 << 16;

}  // namespace

Pinned::Pinned(prover::Platform& platform, std::size_t bytes) : memory(bytes) {
  const std::span<std::byte> all = memory.bytes();
  prover::parallel_ranges(bytes, kGrain * 64, [all](std::size_t begin, std::size_t end) {
    std::ranges::fill(all.subspan(begin, end - begin), std::byte{});
  });
  pin = platform.pin(all);
}

void randomise(std::span<Scalar> values, u64 seed) {
  prover::parallel_ranges(values.size(), kGrain, [&](std::size_t begin, std::size_t end) {
    prover::setup::Random random((seed << 32) + begin);
    for (std::size_t i = begin; i < end; ++i) values[i] = prover::setup::random_scalar(random);
  });
}

Scalar sum_over(std::size_t count, const std::function<Scalar(std::size_t)>& term) {
  std::vector<Scalar> parts(divide_up(count, kGrain));
  prover::parallel_ranges(count, kGrain, [&](std::size_t begin, std::size_t end) {
    Scalar sum{};
    for (std::size_t i = begin; i < end; ++i) sum = sum + term(i);
    parts[begin / kGrain] = sum;
  });
  return std::accumulate(parts.begin(), parts.end(), Scalar{},
                         [](const Scalar& a, const Scalar& b) { return a + b; });
}

void require_right(bool right, const std::string& what) {
  if (right) return;
  throw Error(Code::device_failed,
              std::format("the GPU's result for {} is wrong. Check the card's clocks and cooling, "
                          "and look for Xid lines in dmesg.",
                          what));
}

KernelTiming time_runs(Stepper& stepper, std::string name, const std::function<void()>& work) {
  KernelTiming timing{.name = std::move(name)};
  std::array<double, 3> seconds{};
  work();
  for (double& run : seconds) {
    stepper.finish();
    const auto start = std::chrono::steady_clock::now();
    work();
    stepper.finish();
    run = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  }
  std::ranges::sort(seconds);
  timing.seconds = seconds[1];
  stepper.compute.start_profile();
  work();
  timing.profile = stepper.compute.end_profile();
  return timing;
}

}  // namespace sealant::cuda
