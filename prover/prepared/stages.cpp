#include "prover/prepared/stages.h"

#include <algorithm>
#include <bit>

#include "prover/bit_reversal.h"
#include "prover/field.h"
#include "prover/group.h"
#include "prover/parallel.h"
#include "prover/values.h"

namespace sealant::prover::prepared {
namespace {

constexpr std::size_t kPointsPerRound = 1 << 19;
constexpr std::size_t kGrain = 1 << 12;

/// Calls `work(first, count)` after each checkpoint.
template <class Work>
void in_rounds(std::size_t points, const Checkpoint& checkpoint, const Work& work) {
  for (std::size_t first = 0; first < points; first += kPointsPerRound) {
    checkpoint(static_cast<double>(first) / static_cast<double>(points));
    work(first, std::min(kPointsPerRound, points - first));
  }
}

}  // namespace

std::vector<Stage> Stages::for_h() const {
  std::vector<Stage> stages = {std::bind_front(&Stages::read_h, this)};
  append_transform(stages);
  return stages;
}

std::vector<Stage> Stages::for_b() const {
  std::vector<Stage> stages = {std::bind_front(&Stages::read_bit_rows_mirrored, this)};
  append_transform(stages);
  stages.push_back(times_index(by_size(3)));
  append_transform(stages);
  stages.emplace_back(std::bind_front(&Stages::add_derivative_times_for_h, this));
  return stages;
}

std::vector<Stage> Stages::for_c() const {
  std::vector<Stage> stages = {std::bind_front(&Stages::read_h, this), times_index(-by_size(2))};
  append_transform(stages);
  return stages;
}

void Stages::append_transform(std::vector<Stage>& stages) const {
  for (int stage = 0; stage < std::countr_zero(points_.size()); ++stage) {
    stages.emplace_back(std::bind_front(&PointWork::run_stage, &work_, points_, stage));
  }
  stages.emplace_back(std::bind_front(&Stages::undo_bit_reversal, this));
}

Stage Stages::times_index(const Fr& scale) const {
  return std::bind_front(&PointWork::multiply, &work_, points_,
                         [scale](std::size_t k) { return from_words({k}) * scale; });
}

Fr Stages::by_size(unsigned exponent) const {
  return power(inverse(from_words({points_.size()})), exponent);
}

void Stages::read_h(const Checkpoint& checkpoint) const {
  in_rounds(source_.sizes.h, checkpoint, [&](std::size_t first, std::size_t count) {
    source_.read(Query::h, first, points_.subspan(first, count));
  });
  points_.back() = {};
}

/// Point -i is e[i] for_h[i], as F(p)[-k] is the transform of p mirrored.
void Stages::read_bit_rows_mirrored(const Checkpoint& checkpoint) const {
  in_rounds(points_.size(), checkpoint, [&](std::size_t first, std::size_t count) {
    parallel_ranges(count, kGrain, [&](std::size_t begin, std::size_t end) {
      std::vector<G1Affine> for_h(end - begin);
      file_.read(Step::for_h, first + begin, for_h);
      for (std::size_t row = first + begin; const G1Affine& point : for_h) {
        points_[(points_.size() - row) % points_.size()] =
            bit_at(bit_rows_, row) ? point : G1Affine{};
        ++row;
      }
    });
  });
}

void Stages::undo_bit_reversal(const Checkpoint& checkpoint) const {
  const unsigned bits = std::countr_zero(points_.size());
  in_rounds(points_.size(), checkpoint, [&](std::size_t first, std::size_t count) {
    parallel_ranges(count, kGrain, [&](std::size_t begin, std::size_t end) {
      for (std::size_t i = first + begin; i < first + end; ++i) {
        if (const std::size_t other = reversed(i, bits); i < other)
          std::swap(points_[i], points_[other]);
      }
    });
  });
}

void Stages::add_derivative_times_for_h(const Checkpoint& checkpoint) const {
  const Fr scale = by_size(3);
  const Checkpoint waiting = [&](double /*done*/) { checkpoint(0); };
  const HostArray<G1Affine> buffer(std::min(kPointsPerRound, points_.size()));
  const HostArray<Fr> derivative(buffer.size());
  in_rounds(points_.size(), checkpoint, [&](std::size_t first, std::size_t count) {
    const std::span<G1Affine> products = buffer.first(count);
    file_.read(Step::for_h, first, products);
    file_.read(Scalars::derivative, first, derivative.first(count));
    work_.multiply(products, [&](std::size_t i) { return derivative[i] * scale; }, waiting);
    parallel_ranges(count, kGrain, [&](std::size_t begin, std::size_t end) {
      const std::span<G1Affine> part = points_.subspan(first + begin, end - begin);
      std::vector<G1> sums(part.size());
      for (std::size_t i = 0; i < part.size(); ++i) {
        sums[i] = jacobian(part[i]);
        blst_p1_add_or_double_affine(&sums[i], &sums[i], &products[begin + i]);
      }
      to_affine(sums, part);
    });
  });
}

}  // namespace sealant::prover::prepared
