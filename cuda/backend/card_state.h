// What a back end keeps on its card from one call to the next.
#pragma once

#include <array>
#include <memory>
#include <optional>

#include "cuda/backend/memory_plan.h"
#include "cuda/device/lane.h"
#include "cuda/msm/msm.h"
#include "cuda/witness/upload.h"
#include "prover/partition.h"

namespace sealant::cuda {

struct CardState {
  CardState(const Card& card, bool urgent) : tuning(tune(card)), lane(urgent) {}

  void forget_srs() {
    srs_id.reset();
    densities.reset();
  }

  CardTuning tuning;
  Lane lane;
  WitnessUpload upload;
  PerQuery<Msm> msms;
  Buffer counts{Buffer::Kind::pinned, kDensities * sizeof(u32)};
  /// For a plan that keeps a batch's planes on the host.
  Buffer planes;

  Buffer arena;
  MemoryPlan plan;
  /// The SRS whose twiddles and resident bases the arena holds, and the densities that it holds.
  std::optional<u64> srs_id;
  std::shared_ptr<const prover::Densities> densities;
};

}  // namespace sealant::cuda
