// prover::Backend on one card.
#pragma once

#include <atomic>

#include "cuda/backend/pipeline.h"
#include "prover/platform.h"

namespace sealant::cuda {

/// All its device memory is one allocation, which is replaced only for an SRS that needs more.
class GpuBackend final : public prover::Backend {
 public:
  /// The calling thread has selected `card`.
  GpuBackend(const Card& card, const prover::BackendOptions& options);

  [[nodiscard]] u64 minimum_budget(const prover::SrsSizes& sizes) const override;
  [[nodiscard]] prover::DeviceMemory memory() const override;
  void prepare(const prover::Srs& srs) override;
  void forget() override;
  void prove(const prover::Srs& srs, prover::Feed& feed) override;

  /// For benchmarks.
  Workbench& workbench() { return bench_; }

 private:
  void plan_for(const prover::Srs& srs);

  Card card_;
  Workbench bench_;
  u64 budget_;
  std::atomic<u64> allocated_ = 0;
  std::atomic<u64> resident_ = 0;
};

}  // namespace sealant::cuda
