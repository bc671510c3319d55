#include "cuda/benchmark.h"

#include <algorithm>
#include <chrono>
#include <format>
#include <numeric>

#include "cuda/backend/backend.h"
#include "cuda/bench/limits.h"
#include "cuda/platform.h"
#include "cuda/sharing.h"
#include "prover/field.h"
#include "prover/group.h"
#include "prover/host_memory.h"
#include "prover/parallel.h"
#include "prover/setup/blueprint.h"

namespace sealant::cuda {
namespace {

// Sums and products are blst's, through the prover's operators.
using Scalar = prover::Fr;
using prover::operator+;  // NOLINT(misc-unused-using-decls)
using prover::operator*;  // NOLINT(misc-unused-using-decls)

constexpr std::size_t kGrain = 1 << 16;

/// Host memory that the card can read.
struct Pinned {
  Pinned(prover::Platform& platform, std::size_t bytes) : memory(bytes) {
    const std::span<std::byte> all = memory.bytes();
    prover::parallel_ranges(bytes, kGrain * 64, [all](std::size_t begin, std::size_t end) {
      std::ranges::fill(all.subspan(begin, end - begin), std::byte{});
    });
    pin = platform.pin(all);
  }

  prover::HostMemory memory;
  prover::Pin pin;
};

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

/// By the host's clock, from the first launch until the result is there.
KernelTiming time_runs(Lane& lane, std::string name, const std::function<void()>& work) {
  KernelTiming timing{.name = std::move(name)};
  std::array<double, 3> seconds{};
  work();
  for (double& run : seconds) {
    lane.finish();
    const auto start = std::chrono::steady_clock::now();
    work();
    lane.finish();
    run = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  }
  std::ranges::sort(seconds);
  timing.seconds = seconds[1];
  lane.compute.start_profile();
  work();
  timing.profile = lane.compute.end_profile();
  return timing;
}

template <class F>
double products_per_second(Lane& lane, const Card& card) {
  const u32 threads = card.multiprocessors * 6144;
  constexpr u32 kProducts = 512;
  const Buffer values(Buffer::Kind::device, threads * sizeof(F));
  const auto work = [&] { repeat_products(lane.compute, values.data<F>(), threads, kProducts); };
  return double{kProducts} * threads / time_runs(lane, "", work).seconds;
}

/// An inverse transform, natural to bit-reversed order. One coefficient is checked by definition.
KernelTiming time_ntt(Lane& lane, const Pinned& input, u32 log_size, std::size_t budget) {
  const std::span<const Scalar> values = input.memory.as<const Scalar>();
  const auto lay_out = [&](Carver& carver, u32 log_table) {
    auto* const data = carver.take<Fr>(values.size());
    return std::pair{data, Twiddles(carver, log_size, log_table)};
  };
  u32 log_table = log_size + 1;
  Carver measure;
  do {
    measure = Carver();
    lay_out(measure, --log_table);
  } while (measure.used() > budget && 2 * log_table > log_size);
  const Buffer memory(Buffer::Kind::device, measure.used());
  Carver carver(memory.data());
  const auto [data, twiddles] = lay_out(carver, log_table);

  compute_twiddles(lane.compute, twiddles);
  lane.compute.copy(data, values.data(), values.size_bytes());
  interpolate(lane, twiddles, data);
  Scalar last{};
  lane.compute.copy(&last, data + values.size() - 1, sizeof last);
  lane.finish();
  const prover::Powers roots(prover::root_of_unity(log_size), log_size);
  const Scalar expected = sum_over(
      values.size(), [&](std::size_t i) { return values[i] * roots[static_cast<u32>(i)]; });
  require_right(prover::operator==(last, expected), "an NTT");

  KernelTiming timing = time_runs(lane, "ntt", [&] { interpolate(lane, twiddles, data); });
  timing.plan = std::format("2^{} twiddles", log_table);
  return timing;
}

/// On distinct bases with known logarithms, which give the right answer.
class MsmBench {
 public:
  MsmBench(prover::Platform& platform, const Card& card, std::size_t count, std::size_t budget)
      : tuning_(tune(card)),
        logarithms_(count * sizeof(Scalar)),
        points_(platform, count * sizeof(prover::G1Affine)),
        scalars_(Buffer::Kind::device, count * sizeof(Fr)),
        bases_{.host = points_.memory.bytes()} {
    randomise(logarithms_.as<Scalar>(), 2);
    platform.multiply_generator(bases_.group, logarithms_.as<Scalar>(), points_.memory.bytes());
    require_right(!platform.decode_points(bases_.group, points_.memory.bytes()), "the bases");
    budget -= std::min(budget, scalars_.size());
    if (budget >= 3 * bases_.host.size() / 2) {
      resident_ = Buffer(Buffer::Kind::device, bases_.host.size());
      lane_.compute.copy(resident_.data(), bases_.host.data(), resident_.size());
      bases_.device = resident_.data();
    }
    // Leave as much as a prover has beside its SRS.
    scratch_ = Buffer(Buffer::Kind::device,
                      std::min(budget - resident_.size(), (count * 192) + (std::size_t{1} << 28)));
  }

  /// `integers` holds the scalars as plain integers.
  KernelTiming time(const std::string& name, const Pinned& integers) {
    const std::span<const Scalar> values = integers.memory.as<const Scalar>();
    lane_.compute.copy(scalars_.data(), values.data(), values.size_bytes());
    const Terms terms{.count = bases_.count(), .scalars = scalars_.data<Fr>()};
    prover::G1 result{};
    KernelTiming timing = time_runs(lane_, name, [&] {
      msm_.start(lane_, tuning_, terms, bases_, scratch_.bytes());
      result = msm_.result<prover::G1>();
    });
    // The Montgomery product of an integer and a logarithm is an integer.
    const std::span<const Scalar> logarithms = logarithms_.as<const Scalar>();
    const Scalar sum =
        sum_over(values.size(), [&](std::size_t i) { return values[i] * logarithms[i]; });
    const prover::G1 expected =
        prover::from_words(std::bit_cast<prover::Words>(sum)) * *blst_p1_generator();
    require_right(blst_p1_is_equal(&result, &expected), "an MSM");

    const MsmPlan& plan = msm_.plan();
    timing.plan =
        std::format("{} windows, {} points at a time, {} additions, bases {}", plan.windows,
                    plan.chunk_terms, plan.batch_threads != 0 ? "affine" : "mixed",
                    plan.shape.resident ? "resident" : "streamed");
    return timing;
  }

  /// Of the last run, if no digit was zero.
  [[nodiscard]] double products() const {
    const MsmPlan& plan = msm_.plan();
    return (plan.batch_threads != 0 ? 6.0 : 10.0) * plan.windows * plan.shape.terms;
  }

 private:
  CardTuning tuning_;
  Lane lane_;
  Msm msm_;
  prover::HostMemory logarithms_;
  Pinned points_;
  Buffer scalars_;
  Buffer resident_;
  Buffer scratch_;
  Bases bases_;
};

}  // namespace

KernelReport measure_kernels(unsigned log_size, u64 budget_bytes) {
  const auto platform = make_platform();
  const Card card = usable_cards().front();
  const u64 most = platform->open({card.device.id, budget_bytes})->memory().budget_bytes;
  const u64 budget = std::min(most, bulk_share(0, free_device_bytes(), 0));
  Lane lane;
  KernelReport report{card.device, driver_version(), products_per_second<Fp>(lane, card),
                      products_per_second<Fr>(lane, card)};

  const std::size_t count = std::size_t{1} << log_size;
  const Pinned input(*platform, count * sizeof(Scalar));
  const std::span<Scalar> values = input.memory.as<Scalar>();
  randomise(values, 1);
  report.kernels.push_back(time_ntt(lane, input, log_size, budget));
  report.kernels.back().limit_seconds =
      0.5 * static_cast<double>(count) * log_size / report.fr_products_per_second;

  MsmBench msm(*platform, card, count, budget);
  report.kernels.push_back(msm.time("msm_g1", input));
  report.kernels.back().limit_seconds = msm.products() / report.fp_products_per_second;
  std::ranges::fill(values, Scalar{values[0]});
  report.kernels.push_back(msm.time("msm_g1_repeated", input));
  std::ranges::fill(values, Scalar{{1}});
  report.kernels.push_back(msm.time("msm_g1_ones", input));
  return report;
}

void stop_yielding(prover::Backend& backend) {
  if (auto* const gpu = dynamic_cast<GpuBackend*>(&backend)) gpu->lane().yields = false;
}

Profile profile_kernels(prover::Backend& backend, const std::function<void()>& work) {
  auto* const gpu = dynamic_cast<GpuBackend*>(&backend);
  if (gpu != nullptr) gpu->lane().compute.start_profile();
  work();
  return gpu != nullptr ? gpu->lane().compute.end_profile() : Profile{};
}

}  // namespace sealant::cuda
