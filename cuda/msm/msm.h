// Pippenger's multi-scalar product, on bases that are resident or that stream from the host.
#pragma once

#include <span>

#include "cuda/bases/staging.h"
#include "cuda/device/stepper.h"
#include "cuda/msm/lists.h"
#include "cuda/msm/plan.h"
#include "cuda/msm/terms.h"

namespace sealant::cuda {

/// Holds one result at a time. The card leaves a few hundred sums, and the host weighs them.
class Msm {
 public:
  Msm();

  /// Queues the work on `stepper`, in steps. `scratch` holds the plan's Workspace.
  void start(Stepper& stepper, const MsmPlan& plan, const Terms& terms, const Bases& bases,
             std::byte* scratch);
  /// With the best plan for `scratch`. Throws out_of_memory if there is none.
  void start(Stepper& stepper, const CardTuning& tuning, const Terms& terms, const Bases& bases,
             std::span<std::byte> scratch);
  /// Asks for the first bases of the next such start(), if they stream and would lie behind
  /// `busy_end`. So they arrive while the scalars, which it does not read, are computed.
  void fetch_ahead(Stepper& stepper, const CardTuning& tuning, const Terms& terms,
                   const Bases& bases, std::span<std::byte> scratch, const std::byte* busy_end);

  /// Both wait for the work. Point is prover::G1 or prover::G2.
  template <class Point>
  [[nodiscard]] Point result() const;
  template <class Point>
  [[nodiscard]] Point plane_sum(u32 plane) const;

  [[nodiscard]] const MsmPlan& plan() const { return plan_; }

 private:
  [[nodiscard]] Chunk chunk(u32 number) const;
  [[nodiscard]] u32 chunks() const { return divide_up(plan_.shape.terms, plan_.chunk_terms); }
  /// The first chunks, whose bases are on the card.
  [[nodiscard]] u32 held_chunks(const Bases& bases) const;

  MsmPlan plan_;
  Buffer sums_;
  Event done_;
  Staging staging_;
  bool fetched_ahead_ = false;
};

inline void add(prover::G1& sum, const prover::G1& p) { blst_p1_add_or_double(&sum, &sum, &p); }
inline void add(prover::G2& sum, const prover::G2& p) { blst_p2_add_or_double(&sum, &sum, &p); }

}  // namespace sealant::cuda
