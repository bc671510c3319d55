// Many sums of affine points at once, with one field inversion for a batch of additions.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#include "prover/group.h"

namespace sealant::prover::cpu {

/// A bucket holds at most one point. A second takes it out, and the two wait in the batch; their
/// sum is then added to the bucket like any other point. So no addition of a batch depends on
/// another, and points that all fall into one bucket cost what spread ones do: 6 products each.
template <class Affine>
class Buckets {
 public:
  explicit Buckets(std::size_t count);

  void add(std::uint32_t bucket, const Affine& point, bool negate = false);
  void prefetch(std::uint32_t bucket) const;

  /// Completes the additions that wait. Call it before reading.
  void settle();
  /// Null for the identity.
  [[nodiscard]] const Affine* sum(std::uint32_t bucket) const {
    return occupied_[bucket] ? &points_[bucket] : nullptr;
  }

 private:
  using C = Curve<Affine>;
  using Field = typename C::Field;

  /// The slope of the line through p and q is rise / run.
  struct Addition {
    Affine p;
    Field q_x;
    Field rise;
    Field run;
    Field runs_so_far;  ///< The product of the batch's runs up to this one.
    std::uint32_t bucket;
  };

  /// Shares the inversion widely, and still fits the second-level cache.
  static constexpr std::size_t kBatch = 512;

  void place(std::uint32_t bucket, const Affine& point);
  void add_batch();

  // Arrays, because a vector would clear them first.
  std::unique_ptr<Affine[]> points_;   // NOLINT(*-avoid-c-arrays)
  std::unique_ptr<Addition[]> batch_;  // NOLINT(*-avoid-c-arrays)
  std::vector<bool> occupied_;
  std::size_t waiting_ = 0;
};

extern template class Buckets<G1Affine>;
extern template class Buckets<G2Affine>;

}  // namespace sealant::prover::cpu
