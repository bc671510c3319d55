#include "cuda/benchmark.h"

#include <algorithm>
#include <format>

#include "cuda/backend/backend.h"
#include "cuda/bench/limits.h"
#include "cuda/bench/msm_bench.h"
#include "cuda/platform.h"
#include "cuda/sharing.h"
#include "prover/field.h"

namespace sealant::cuda {
namespace {

template <class F>
double products_per_second(Stepper& stepper, const Card& card,
                           void (*repeat)(Stream&, F*, u32, u32)) {
  const u32 threads = card.multiprocessors * 6144;
  constexpr u32 kProducts = 600;
  const Buffer values(Buffer::Kind::device, threads * sizeof(F));
  const auto work = [&] { repeat(stepper.compute, values.data<F>(), threads, kProducts); };
  return double{kProducts} * threads / time_runs(stepper, "", work).seconds;
}

/// An inverse transform, natural to bit-reversed order. One coefficient is checked by definition.
KernelTiming time_ntt(Stepper& stepper, const Pinned& input, u32 log_size, bool fp64) {
  const std::span<const Scalar> values = input.memory.as<const Scalar>();
  const auto lay_out = [&](Carver& carver) {
    auto* const data = carver.take<Fr>(values.size());
    return std::pair{data, Twiddles(carver, log_size, {fp64, kLogTile})};
  };
  Carver measure;
  lay_out(measure);
  const Buffer memory(Buffer::Kind::device, measure.used());
  Carver carver(memory.data());
  const auto [data, twiddles] = lay_out(carver);

  compute_twiddles(stepper.compute, twiddles);
  stepper.compute.copy(data, values.data(), values.size_bytes());
  interpolate(stepper, twiddles, data);
  Scalar last{};
  stepper.compute.copy(&last, data + values.size() - 1, sizeof last);
  stepper.finish();
  const prover::Powers roots(prover::root_of_unity(log_size), log_size);
  const Scalar expected = sum_over(
      values.size(), [&](std::size_t i) { return values[i] * roots[static_cast<u32>(i)]; });
  require_right(prover::operator==(last, expected), "an NTT");

  KernelTiming timing = time_runs(stepper, "ntt", [&] { interpolate(stepper, twiddles, data); });
  timing.plan = fp64 ? "with FP64" : "no FP64";
  return timing;
}

/// Adds the rows of the sums. `integers` holds random scalars, and is overwritten.
void time_sums(KernelReport& report, prover::Platform& platform, const Card& card,
               const Pinned& integers, u64 budget, double montgomery_rate) {
  const std::span<Scalar> values = integers.memory.as<Scalar>();
  const CardTuning tuning = tune(card);
  const auto add_row = [&](auto& bench, const char* name, const CardTuning& chosen,
                           std::size_t terms) {
    report.kernels.push_back(bench.time(name, chosen, values.first(terms)));
    const double rate =
        chosen.fp64 == tuning.fp64 ? report.fp_products_per_second : montgomery_rate;
    report.kernels.back().limit_seconds = bench.products() / rate;
  };
  {
    const std::size_t count = divide_up<std::size_t>(values.size(), 8);
    MsmBench<prover::G2Affine> g2(platform, count, budget);
    add_row(g2, "msm_g2_eighth", tuning, count);
  }
  MsmBench<prover::G1Affine> g1(platform, values.size(), budget);
  add_row(g1, "msm_g1", tuning, values.size());
  add_row(g1, "msm_g1_small", tuning, divide_up<std::size_t>(values.size(), 256));
  if (tuning.batch_affine || tuning.fp64) {
    add_row(g1, "msm_g1_as_on_rtx", {tuning.multiprocessors}, values.size());
  }
  std::ranges::fill(values, Scalar{values[0]});
  report.kernels.push_back(g1.time("msm_g1_repeated", tuning, values));
  std::ranges::fill(values, Scalar{{1}});
  report.kernels.push_back(g1.time("msm_g1_ones", tuning, values));
}

}  // namespace

KernelReport measure_kernels(unsigned log_size, u64 budget_bytes) {
  const auto platform = make_platform();
  const Card card = usable_cards().front();
  const u64 most = platform->open({card.device.id, budget_bytes})->memory().budget_bytes;
  const u64 budget = std::min(most, bulk_share(0, free_device_bytes(), 0));
  Stepper stepper;
  const bool fp64 = tune(card).fp64;
  const double without_fp64 = products_per_second(stepper, card, repeat_products<Fp>);
  KernelReport report{
      card.device, driver_version(),
      fp64 ? products_per_second(stepper, card, repeat_products<FpZ>) : without_fp64,
      products_per_second(stepper, card,
                          fp64 ? repeat_butterflies<true> : repeat_butterflies<false>)};

  const std::size_t count = std::size_t{1} << log_size;
  const Pinned input(*platform, count * sizeof(Scalar));
  const std::span<Scalar> values = input.memory.as<Scalar>();
  randomise(values, 1);
  report.kernels.push_back(time_ntt(stepper, input, log_size, fp64));
  // Three products for each four elements and two steps.
  report.kernels.back().limit_seconds =
      0.375 * static_cast<double>(count) * log_size / report.fr_products_per_second;

  time_sums(report, *platform, card, input, budget, without_fp64);
  return report;
}

void stop_yielding(prover::Backend& backend) {
  if (auto* const gpu = dynamic_cast<GpuBackend*>(&backend)) gpu->stepper().yields = false;
}

Profile profile_kernels(prover::Backend& backend, const std::function<void()>& work) {
  auto* const gpu = dynamic_cast<GpuBackend*>(&backend);
  if (gpu != nullptr) gpu->stepper().compute.start_profile();
  work();
  return gpu != nullptr ? gpu->stepper().compute.end_profile() : Profile{};
}

}  // namespace sealant::cuda
