// Groth16's sums on one card, for a stream of partitions with one SRS.
#pragma once

#include <array>
#include <memory>
#include <optional>
#include <vector>

#include "cuda/backend/memory_plan.h"
#include "cuda/device/lane.h"
#include "cuda/msm/msm.h"
#include "cuda/witness/upload.h"
#include "prover/backend.h"

namespace sealant::cuda {

/// What a back end keeps from one call to the next.
struct Workbench {
  Workbench(const Card& card, bool urgent) : engine(Engine::of(card)), lane(urgent) {}

  Engine engine;
  Lane lane;
  WitnessUpload upload;
  std::array<Msm, kSections> msms;
  Buffer counts{Buffer::Kind::pinned, kQueries * sizeof(u32)};

  Buffer arena;
  MemoryPlan plan;
  /// The SRS whose twiddles and resident bases the arena holds, and the densities that it holds.
  std::optional<u64> srs_id;
  std::shared_ptr<const prover::Densities> densities;
};

/// Lasts for one call of the back end. When it ends, the card is idle.
class Pipeline {
 public:
  /// The bench's plan is for `srs`, and its arena is large enough.
  Pipeline(Workbench& bench, const prover::Srs& srs);
  ~Pipeline();
  Pipeline(const Pipeline&) = delete;
  Pipeline& operator=(const Pipeline&) = delete;

  /// Brings the resident part of the SRS to the card, unless it is there.
  void load_bases();
  void prove(prover::Feed& feed);

 private:
  /// A partition that lacks only the sums over its ones.
  struct Held {
    const prover::Partition* partition;
    prover::QuerySums sums;
  };
  struct Stopped {};

  void prove_partition(const prover::Partition& partition);
  void load_densities(const prover::Partition& partition);
  bool start_variable_sums();
  void compute_quotient();
  void finish_batch();

  const prover::Partition* take();
  void enter(prover::Phase phase, std::vector<const prover::Partition*> partitions);
  void on_step();

  Workbench& bench_;
  Lane& lane_;
  const MemoryPlan& plan_;
  u64 srs_id_;
  Layout layout_;
  std::array<Bases, kSections> bases_;

  prover::Feed* feed_ = nullptr;
  const prover::Partition* ahead_ = nullptr;  ///< Taken, and on its way to the card.
  std::vector<Held> batch_;
  bool stopping_ = false;
  bool must_finish_ = false;
  /// Announced at the next step, which is when the card begins it.
  std::optional<prover::Phase> next_phase_;
  std::vector<const prover::Partition*> next_phase_partitions_;
};

}  // namespace sealant::cuda
