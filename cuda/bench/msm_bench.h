// Times sums of distinct bases with known logarithms, which give the right answer.
#pragma once

#include <algorithm>
#include <format>
#include <optional>

#include "cuda/bench/timing.h"
#include "cuda/msm/card_form.h"
#include "cuda/msm/msm.h"
#include "prover/group.h"

namespace sealant::cuda {

template <class Affine>
class MsmBench {
 public:
  MsmBench(prover::Platform& platform, std::size_t count, std::size_t budget)
      : logarithms_(count * sizeof(Scalar)),
        points_(platform, count * sizeof(Affine)),
        scalars_(Buffer::Kind::device, count * sizeof(Fr)) {
    const std::span<std::byte> points = points_.memory.bytes();
    randomise(logarithms_.as<Scalar>(), 2);
    platform.multiply_generator(kGroup, logarithms_.as<Scalar>(), points);
    require_right(!platform.decode_points(kGroup, points), "the bases");
    budget -= std::min(budget, scalars_.size());
    if (budget >= 3 * points.size() / 2) resident_ = Buffer(Buffer::Kind::device, points.size());
    // Leave as much as a prover has beside its SRS.
    scratch_ = Buffer(Buffer::Kind::device, std::min(budget - resident_.size(),
                                                     (2 * points.size()) + (std::size_t{1} << 28)));
  }

  /// Of the first bases, by plain integers in pinned memory.
  KernelTiming time(const std::string& name, const CardTuning& tuning,
                    std::span<const Scalar> integers) {
    const auto count = static_cast<u32>(integers.size());
    Bases bases{.group = kGroup, .host = points_.memory.bytes().first(count * sizeof(Affine))};
    if (resident_.size() != 0) {
      stepper_.compute.copy(resident_.data(), bases.host.data(), bases.host.size());
      to_card_form(stepper_.compute, tuning.fp64, kGroup, resident_.data(), count);
      bases.device = resident_.data();
    }
    stepper_.compute.copy(scalars_.data(), integers.data(), integers.size_bytes());
    const Terms terms{.count = count, .scalars = scalars_.data<Fr>()};
    prover::Point<Affine> result{};
    KernelTiming timing = time_runs(stepper_, name, [&] {
      msm_.start(stepper_, tuning, terms, bases, scratch_.bytes());
      result = msm_.result<prover::Point<Affine>>();
    });
    check(integers, result);

    const MsmPlan& plan = msm_.plan();
    timing.plan =
        std::format("{} points, {} at a time, {} windows, {} additions, {} FP64, bases {}", count,
                    plan.chunk_terms, plan.windows, plan.batch_threads != 0 ? "affine" : "mixed",
                    plan.fp64 ? "with" : "no", plan.shape.resident ? "resident" : "streamed");
    return timing;
  }

  /// In Fp, of the last run, if no digit was zero.
  [[nodiscard]] double products() const {
    const MsmPlan& plan = msm_.plan();
    return (kGroup == prover::Group::g1 ? 1 : 3) * (plan.batch_threads != 0 ? 6.0 : 10.0) *
           plan.windows * plan.shape.terms;
  }

 private:
  static constexpr prover::Group kGroup =
      std::is_same_v<Affine, prover::G1Affine> ? prover::Group::g1 : prover::Group::g2;

  void check(std::span<const Scalar> integers, const prover::Point<Affine>& result) const {
    // The Montgomery product of an integer and a logarithm is an integer.
    const std::span<const Scalar> logarithms = logarithms_.as<const Scalar>();
    const Scalar sum =
        sum_over(integers.size(), [&](std::size_t i) { return integers[i] * logarithms[i]; });
    const std::array both{prover::affine(result),
                          prover::affine(prover::from_words(std::bit_cast<prover::Words>(sum)) *
                                         *prover::Curve<Affine>::generator())};
    require_right(std::ranges::equal(std::as_bytes(std::span(both).first(1)),
                                     std::as_bytes(std::span(both).last(1))),
                  "an MSM");
  }

  Stepper stepper_;
  Msm msm_;
  prover::HostMemory logarithms_;
  Pinned points_;
  Buffer scalars_;
  Buffer resident_;
  Buffer scratch_;
};

}  // namespace sealant::cuda
