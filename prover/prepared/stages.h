// How each vector of prover/prepared/prepare.h is computed, in stages between which it can be
// saved.
#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "prover/prepared/file.h"
#include "prover/prepared/point_work.h"

namespace sealant::prover::prepared {

/// Changes the points in place.
using Stage = std::function<void(const Checkpoint&)>;

/// It outlives its stages, and all that it is given outlives it.
class Stages {
 public:
  /// `points` is pinned, and has the domain's size.
  Stages(const ParamsFile& source, const PartialFile& file, std::span<const std::uint64_t> bit_rows,
         PointWork& work, std::span<G1Affine> points)
      : source_(source), file_(file), bit_rows_(bit_rows), work_(work), points_(points) {}

  [[nodiscard]] std::vector<Stage> for_h() const;
  /// These read for_h and the derivative from the file.
  [[nodiscard]] std::vector<Stage> for_b() const;
  [[nodiscard]] std::vector<Stage> for_c() const;

 private:
  void append_transform(std::vector<Stage>& stages) const;
  [[nodiscard]] Stage times_index(const Fr& scale) const;
  /// 1 / n to this power.
  [[nodiscard]] Fr by_size(unsigned exponent) const;

  void read_h(const Checkpoint& checkpoint) const;
  void read_bit_rows_mirrored(const Checkpoint& checkpoint) const;
  void undo_bit_reversal(const Checkpoint& checkpoint) const;
  void add_derivative_times_for_h(const Checkpoint& checkpoint) const;

  const ParamsFile& source_;
  const PartialFile& file_;
  std::span<const std::uint64_t> bit_rows_;
  PointWork& work_;
  std::span<G1Affine> points_;
};

}  // namespace sealant::prover::prepared
