// prover::Backend on one card.
#pragma once

#include <atomic>

#include "cuda/backend/card_state.h"
#include "cuda/platform.h"

namespace sealant::cuda {

/// All its device memory is one allocation. An urgent back end keeps that for good. Any other sizes
/// it to what is free when an SRS arrives, and gives it back in forget(). Both grow between
/// partitions, once other programs have given memory back.
class GpuBackend final : public prover::Backend {
 public:
  /// The calling thread has selected `card`.
  GpuBackend(const Card& card, const prover::BackendOptions& options,
             const PlatformOptions& shared);

  [[nodiscard]] u64 minimum_budget(const prover::SrsSizes& sizes) const override;
  [[nodiscard]] prover::DeviceMemory memory() const override;
  void make_resident(const prover::Srs& srs) override;
  void forget() override;
  void prove(const prover::Srs& srs, prover::Feed& feed) override;

  /// For benchmarks.
  Stepper& stepper() { return state_.stepper; }

 private:
  void plan_for(const prover::Srs& srs);
  void plan_bulk(const prover::SrsSizes& sizes);
  void grow_urgent_arena(u64 least);
  [[nodiscard]] u64 share_now(const prover::SrsSizes& sizes) const;
  /// Whether the memory that is free now would give a plan that repays uploading the bases again.
  [[nodiscard]] bool can_widen() const;
  void allocate(const prover::SrsSizes& sizes, u64 budget);
  void free_arena();

  Card card_;
  CardState state_;
  bool urgent_;
  u64 headroom_;
  u64 budget_;
  std::atomic<u64> allocated_ = 0;
  std::atomic<u64> resident_ = 0;
};

}  // namespace sealant::cuda
