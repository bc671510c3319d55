#include "prover/prepared/point_work.h"

#include <algorithm>
#include <bit>

#include "prover/bit_reversal.h"
#include "prover/field.h"
#include "prover/parallel.h"

namespace sealant::prover::prepared {

PinnedMemory::PinnedMemory(Platform& platform, std::size_t bytes, const Checkpoint& checkpoint)
    : memory_(bytes) {
  for (std::size_t offset = 0; offset < bytes; offset += Srs::kPieceBytes) {
    checkpoint(0);
    const auto piece = memory_.bytes().subspan(offset, std::min(Srs::kPieceBytes, bytes - offset));
    std::ranges::fill(piece, std::byte{0});  // Else the driver would fault the pages in.
    pins_.push_back(platform.pin(piece));
  }
}

PointWork::PointWork(Platform& platform, const Checkpoint& checkpoint)
    : platform_(platform),
      step_(platform.name() == "cpu" ? 256 * thread_count() : std::size_t{1} << 18),
      scalars_(platform, step_ * sizeof(Fr), checkpoint),
      points_(platform, step_ * sizeof(G1Affine), checkpoint) {}

void PointWork::in_steps(std::size_t count, const ScalarOf& scalar_of, const Run& run,
                         const Checkpoint& checkpoint) {
  for (std::size_t first = 0; first < count; first += step_) {
    checkpoint(static_cast<double>(first) / static_cast<double>(count));
    const std::span<Fr> scalars = scalars_.as<Fr>().first(std::min(step_, count - first));
    parallel_ranges(scalars.size(), 1 << 12, [&](std::size_t begin, std::size_t end) {
      for (std::size_t i = begin; i < end; ++i) scalars[i] = scalar_of(first + i);
    });
    run(first, scalars);
  }
}

void PointWork::multiply(std::span<G1Affine> points, const ScalarOf& scalar_of,
                         const Checkpoint& checkpoint) {
  const auto run = [&](std::size_t first, std::span<const Fr> scalars) {
    const std::span<G1Affine> part = points.subspan(first, scalars.size());
    const std::span<G1Affine> pinned = points_.as<G1Affine>().first(part.size());
    std::ranges::copy(part, pinned.begin());
    platform_.multiply_points(pinned, scalars);
    std::ranges::copy(pinned, part.begin());
  };
  in_steps(points.size(), scalar_of, run, checkpoint);
}

void PointWork::run_stage(std::span<G1Affine> points, unsigned stage,
                          const Checkpoint& checkpoint) {
  const unsigned log_size = std::countr_zero(points.size());
  const unsigned log_gap = log_size - 1 - stage;
  const Powers roots(inverse(root_of_unity(log_size)), log_size);
  const auto twiddle = [&](std::size_t pair) {
    return roots[reversed(pair >> log_gap, log_size - 1)];
  };
  const auto run = [&](std::size_t first, std::span<const Fr> scalars) {
    platform_.run_butterflies({points.data(), log_gap, static_cast<std::uint32_t>(first)}, scalars);
  };
  in_steps(points.size() / 2, twiddle, run, checkpoint);
}

}  // namespace sealant::prover::prepared
