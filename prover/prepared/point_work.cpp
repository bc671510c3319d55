#include "prover/prepared/point_work.h"

#include <algorithm>
#include <array>
#include <bit>
#include <mutex>
#include <tuple>
#include <utility>

#include "io/base/error.h"
#include "prover/group.h"
#include "prover/parallel.h"
#include "prover/prepared/split_radix.h"

namespace sealant::prover::prepared {
namespace {

constexpr std::size_t kGrain = 1 << 14;

}  // namespace

PinnedMemory::PinnedMemory(Platform& platform, std::size_t bytes, const Checkpoint& checkpoint)
    : memory_(bytes) {
  for (std::size_t offset = 0; offset < bytes; offset += kPinBytes) {
    checkpoint(0);
    const auto piece = memory_.bytes().subspan(offset, std::min(kPinBytes, bytes - offset));
    std::ranges::fill(piece, std::byte{0});  // Else the driver would fault the pages in.
    pins_.push_back(platform.pin(piece));
  }
}

void PinnedMemory::unpin(const Checkpoint& checkpoint) {
  for (; !pins_.empty(); pins_.pop_back()) checkpoint(0);
}

PointWork::PointWork(Platform& platform, const Checkpoint& checkpoint)
    : platform_(platform),
      step_(platform.name() == "cpu" ? std::bit_floor(256 * thread_count()) : std::size_t{1} << 18),
      scalars_(platform, kSlots * step_ * sizeof(Fr), checkpoint),
      points_(platform, kSlots * (step_ / 2) * sizeof(G1Affine), checkpoint) {
  require_right_products(checkpoint);
}

void PointWork::require_right_products(const Checkpoint& checkpoint) {
  // Roots of unity of these orders: 1, -1, a short scalar and some of full width.
  const auto scalar_of = [](std::size_t i) { return root_of_unity(static_cast<unsigned>(i)); };
  std::array<G1Affine, 6> points{};
  points.fill(*blst_p1_affine_generator());
  multiply(points, scalar_of, checkpoint);
  for (std::size_t i = 0; i < points.size(); ++i) {
    const G1Affine right = affine(scalar_of(i) * *blst_p1_generator());
    if (blst_p1_affine_is_equal(&points[i], &right)) continue;
    throw Error(Code::device_failed,
                "the GPU gave a wrong multiple of a point, so it cannot prepare. Check the card's "
                "clocks and cooling. If it is sound, try the other value of gpu_fp64, and report "
                "the card's name and driver.");
  }
}

void PointWork::in_steps(std::size_t count, const Run& run, const Checkpoint& checkpoint) {
  std::mutex mutex;
  std::size_t next = 0;
  const auto take_step = [&] {
    const std::scoped_lock lock(mutex);
    const std::size_t step = std::exchange(next, count);  // It stays so if the checkpoint throws.
    if (step == count) return count;
    checkpoint(static_cast<double>(step) / static_cast<double>(count));
    next = step + 1;
    return step;
  };
  parallel_for(std::min(kSlots, count), [&](std::size_t slot) {
    for (std::size_t step = take_step(); step < count; step = take_step()) run(step, slot);
  });
}

void PointWork::multiply(std::span<G1Affine> points, const ScalarOf& scalar_of,
                         const Checkpoint& checkpoint) {
  const std::size_t at_once = step_ / 2;
  const auto run = [&](std::size_t step, std::size_t slot) {
    const std::size_t first = step * at_once;
    const std::span<G1Affine> part =
        points.subspan(first, std::min(at_once, points.size() - first));
    const std::span<G1Affine> pinned = points_.as<G1Affine>().subspan(slot * at_once, part.size());
    const std::span<Fr> scalars = scalars_.as<Fr>().subspan(slot * at_once, part.size());
    parallel_ranges(part.size(), kGrain, [&](std::size_t begin, std::size_t end) {
      for (std::size_t i = begin; i < end; ++i) {
        scalars[i] = scalar_of(first + i);
        pinned[i] = part[i];
      }
    });
    platform_.multiply_points(pinned, scalars);
    std::ranges::copy(pinned, part.begin());
  };
  in_steps(divide_up(points.size(), at_once), run, checkpoint);
}

void PointWork::run_stage(std::span<G1Affine> points, unsigned stage,
                          const Checkpoint& checkpoint) {
  const SplitRadixStage plan(points, stage, step_);
  const auto run = [&](std::size_t index, std::size_t slot) {
    const SplitRadixStage::Step& step = plan.steps()[index];
    const std::span<Fr> scalars =
        scalars_.as<Fr>().subspan(slot * step_, step.pairs.scalar(step.pairs.count - 1) + 2);
    parallel_ranges(scalars.size() / 2, kGrain, [&](std::size_t begin, std::size_t end) {
      for (std::size_t i = begin; i < end; ++i) {
        std::tie(scalars[2 * i], scalars[(2 * i) + 1]) = plan.scalars(step, i);
      }
    });
    platform_.run_butterflies(step.pairs, scalars);
  };
  in_steps(plan.steps().size(), run, checkpoint);
}

}  // namespace sealant::prover::prepared
