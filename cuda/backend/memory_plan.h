// What a back end keeps on the card, for an SRS and a budget. Values in, decisions out.
#pragma once

#include <array>
#include <cstddef>
#include <span>

#include "cuda/msm/plan.h"
#include "cuda/msm/terms.h"
#include "cuda/ntt/ntt.h"
#include "prover/bases/pieces.h"
#include "prover/srs.h"

namespace sealant::cuda {

using prover::group_of;
using prover::kQueries;
using prover::PerQuery;
using prover::Query;

/// The sets of variables that the queries after H have bases for. B's two share one.
enum Density : u8 { kDensityL, kDensityA, kDensityB };
inline constexpr std::size_t kDensities = 3;

constexpr Density density_of(Query query) {
  return query == Query::l ? kDensityL : query == Query::a ? kDensityA : kDensityB;
}

/// The sections after H, of which a proof without B in G1 takes all but the last.
inline std::span<const Query> variable_queries(bool with_b_g1) {
  return std::span(prover::kQueriesByUse).subspan(1, with_b_g1 ? 4 : 3);
}

/// The partitions that a fast card proves during one pass from a slow disk.
inline constexpr u32 kMaxBatch = 3 * kMaxPlanes;

struct MemoryPlan {
  prover::SrsSizes sizes;
  bool fp64 = false;  ///< Chooses the field code of the transforms.
  u32 planes = 1;     ///< The most partitions that share one pass over the bases for their ones.
  /// Where there is no room for them, they wait on the host for that pass.
  bool planes_on_card = false;
  /// Whether that pass has memory of its own, and so can run between the steps of other work.
  bool pass_beside = false;
  std::size_t stretch_bytes = 0;  ///< Of the bases that it brings to the card at a time.
  std::size_t staging_bytes = 0;  ///< For the next witness.
  std::size_t work_bytes = 0;
  PerQuery<bool> resident;
  /// Where H is not resident, so many of its first points are. Each partition needs all of H, and
  /// PCIe 3 or 4 brings it more slowly than a fast card adds it.
  u32 h_head = 0;
  std::size_t selection_bytes = 0;  ///< For the bases of a prover::Selection.

  [[nodiscard]] u32 log_domain() const;
  /// Variables are numbered inputs first, then aux values, each padded to a multiple of 64.
  [[nodiscard]] u32 first_aux() const { return round_up(sizes.ic, 64U); }
  [[nodiscard]] u32 variables() const { return first_aux() + round_up(sizes.l, 64U); }
  [[nodiscard]] std::size_t plane_bytes() const { return variables() / 8; }
  /// The most that it can have: prepared bases add the inputs to L.
  [[nodiscard]] u32 points(Query query) const;
  [[nodiscard]] std::size_t section_bytes(Query query) const {
    return points(query) * std::size_t{point_bytes(query)};
  }
  [[nodiscard]] u32 points_on_card(Query query) const;
  [[nodiscard]] std::size_t resident_bytes() const;
  [[nodiscard]] std::size_t bytes() const;
};

/// A plan's arrays in one allocation. With no memory, it only measures.
struct Layout {
  Layout(const MemoryPlan& plan, std::byte* memory);

  PerQuery<std::byte*> sections;  ///< As much of each as is on the card.
  std::span<std::byte> selected_bases;
  Twiddles twiddles;
  std::array<RankedBits, kDensities> densities;
  u32* bit_rows;  ///< Of prepared bases.
  std::span<std::byte> staging;

  std::span<std::byte> work;
  // The work area, in its three uses. For the pass over the ones, unless that has its own memory:
  u32* planes;  ///< For each partition of the batch, the variables that are one.
  std::array<std::byte*, 2> stretches;
  std::span<std::byte> pass_scratch;
  // For the sums over other values:
  Fr* variables;
  u32* ones;    ///< A plane on its way to the host.
  u32* others;  ///< The variables that are neither zero nor one.
  std::array<RankedBits, kDensities> others_in;
  u32* selected;  ///< The variables of a prover::Selection.
  std::array<RankedBits, kDensities> selected_in;
  std::span<std::byte> variables_scratch;
  // For H. The second vector is part of the scratch:
  Fr* first_vector;
  Fr* second_vector;
  std::span<std::byte> quotient_scratch;

  std::size_t variables_bytes;  ///< Of the work area, before variables_scratch.
  std::size_t bytes;
};

/// The plan with the least memory that works.
MemoryPlan smallest_plan(const prover::SrsSizes& sizes);

/// Spends the budget where it buys most speed. Throws out_of_memory below the smallest plan.
MemoryPlan plan_memory(const prover::SrsSizes& sizes, const CardTuning& tuning, std::size_t budget);

}  // namespace sealant::cuda
