// What a back end keeps on its card from one call to the next.
#pragma once

#include <array>
#include <memory>
#include <optional>

#include "cuda/backend/memory_plan.h"
#include "cuda/device/stepper.h"
#include "cuda/msm/msm.h"
#include "cuda/witness/upload.h"
#include "prover/bases/selection.h"
#include "prover/partition.h"

namespace sealant::cuda {

struct CardState {
  CardState(const Card& of, bool urgent) : card(of), tuning(tune(of)), stepper(urgent) {
    side_stepper.compute = stepper.compute;
    side_stepper.yields = false;
  }

  void forget_srs() {
    srs_id.reset();
    densities.reset();
    arrived = {};
    selection.reset();
  }

  /// Waits until the card is idle.
  void finish() {
    upload.await_copying();
    stepper.finish();
  }

  Card card;
  CardTuning tuning;
  Stepper stepper;
  Stepper side_stepper;  ///< Queues work between the steps of `stepper`, in its stream.
  WitnessUpload upload;
  PerQuery<Msm> msms;
  /// For each of two stretches of the pass over the ones.
  std::array<std::array<Msm, kMaxBatch / kMaxPlanes>, 2> pass_msms;
  Buffer counts{Buffer::Kind::pinned, (kDensities + 2) * sizeof(u32)};
  Buffer bad_pieces{Buffer::Kind::pinned, prover::PieceGrid::kMostPieces * sizeof(u32)};
  /// For a plan that keeps a batch's planes on the host.
  Buffer planes;

  Buffer arena;
  MemoryPlan plan;
  /// The SRS whose twiddles the arena holds, and the sections and densities that it holds.
  std::optional<u64> srs_id;
  PerQuery<bool> arrived;
  std::shared_ptr<const prover::Densities> densities;
  /// The selection whose bases it holds. Null for those that did not fit.
  std::weak_ptr<const prover::Selection> selection;
  PerQuery<const std::byte*> selected_bases;
};

}  // namespace sealant::cuda
