#include "cuda/backend/memory_plan.h"

#include <algorithm>
#include <bit>
#include <format>
#include <limits>

#include "cuda/msm/workspace.h"
#include "io/base/error.h"
#include "io/base/text.h"

namespace sealant::cuda {
namespace {

constexpr std::size_t kUnlimited = std::numeric_limits<std::size_t>::max();
/// Holds a packed PoRep or SnapDeals partition.
constexpr std::size_t kMaxStaging = std::size_t{1} << 30;
/// Any MSM has a plan in this much, if a slow one.
constexpr std::size_t kLeastScratch = std::size_t{1} << 20;
/// A bucket in G2, with its task.
constexpr std::size_t kBucketBytes = 512;

/// One in 77 of a seal's variables is no bit, and has some 300 bytes of bases.
constexpr std::size_t kSelectionBytesPerVariable = 5;

/// Long enough that a stretch's launches cost less than its additions.
constexpr std::size_t kLongestStretch = 4 * prover::PieceGrid::kMostPieceBytes;

/// About a 32nd of the longest section, in whole pieces.
std::size_t usual_stretch(const MemoryPlan& plan) {
  const std::size_t longest = std::max({plan.section_bytes(Query::l), plan.section_bytes(Query::a),
                                        plan.section_bytes(Query::b_g2)});
  constexpr std::size_t kUnit = prover::PieceGrid::kLeastPieceBytes;
  return std::min(kUnit * std::bit_ceil(longest / 32 / kUnit), kLongestStretch);
}

std::size_t least_pass_scratch(u32 planes) {
  return kLeastScratch + (kBucketBytes << std::min(planes, kMaxPlanes));
}

std::size_t vector_bytes(const MemoryPlan& plan) {
  return round_up(plan.sizes.domain() * sizeof(Fr), std::size_t{256});
}

/// The work area that leaves `scratch` bytes to each MSM.
std::size_t work_bytes(const MemoryPlan& plan, std::size_t scratch) {
  const std::size_t held = std::max(Layout(plan, nullptr).variables_bytes, vector_bytes(plan));
  return std::max(2 * vector_bytes(plan), round_up(held + scratch, std::size_t{256}));
}

std::size_t work_for_pass(const MemoryPlan& plan) {
  return round_up(plan.planes * plan.plane_bytes(), std::size_t{256}) + (2 * plan.stretch_bytes) +
         least_pass_scratch(plan.planes);
}

/// The most scratch that any section's MSM would use, if it may have up to `limit`.
std::size_t useful_scratch(const MemoryPlan& plan, const CardTuning& tuning, std::size_t limit) {
  std::size_t most = kLeastScratch;
  for (const Query query : kQueries) {
    const u32 terms = query == Query::h ? plan.sizes.domain() : plan.points(query);
    const auto msm = plan_msm({group_of(query), terms, 0, plan.resident[query]}, tuning, limit);
    if (msm) most = std::max(most, Workspace(*msm, nullptr).bytes);
  }
  return most;
}

/// As many whole chunks of H's sum as `spare` holds.
u32 head_of_h(const MemoryPlan& plan, const CardTuning& tuning, std::size_t spare) {
  const MsmShape shape{prover::Group::g1, plan.sizes.domain(), 0, false};
  const auto msm = plan_msm(shape, tuning, plan.work_bytes - vector_bytes(plan));
  return msm ? static_cast<u32>(spare / point_bytes(Query::h) / msm->chunk_terms * msm->chunk_terms)
             : 0;
}

/// Adds to the smallest plan what buys most speed first.
MemoryPlan spend(MemoryPlan plan, const CardTuning& tuning, std::size_t budget, bool pass_beside) {
  const auto spare = [&] { return (budget - plan.bytes()) / 256 * 256; };
  const auto try_change = [&](const auto& change) {
    MemoryPlan changed = plan;
    change(changed);
    if (changed.bytes() <= budget) plan = changed;
  };
  const auto grow_work = [&](std::size_t scratch_limit) {
    const std::size_t wanted = work_bytes(plan, useful_scratch(plan, tuning, scratch_limit));
    plan.work_bytes = std::clamp(wanted, plan.work_bytes, plan.work_bytes + spare());
  };

  plan.fp64 = tuning.fp64;
  // Each plane doubles the buckets, which must stay few beside the variables.
  for (u32 planes = 2; planes <= kMaxPlanes && (4U << planes) <= plan.variables(); ++planes) {
    try_change([planes](MemoryPlan& changed) {
      changed.planes = planes;
      changed.work_bytes = std::max(changed.work_bytes, work_for_pass(changed));
    });
  }
  try_change([](MemoryPlan& changed) { changed.planes_on_card = true; });
  const std::size_t stretch = plan.stretch_bytes;
  if (pass_beside && plan.planes_on_card) {
    try_change([&](MemoryPlan& changed) {
      changed.pass_beside = true;
      changed.stretch_bytes = std::max(stretch / 4, prover::PieceGrid::kLeastPieceBytes);
    });
  }
  const std::size_t raw_witness = (3 * vector_bytes(plan)) + (plan.variables() * (sizeof(Fr) + 1));
  plan.staging_bytes = std::min({kMaxStaging, raw_witness + 4096, spare()});
  try_change([&](MemoryPlan& changed) { changed.stretch_bytes = stretch; });
  if (plan.pass_beside && plan.planes == kMaxPlanes) {
    for (u32 planes = 2 * kMaxPlanes; planes <= kMaxBatch; planes += kMaxPlanes) {
      try_change([planes](MemoryPlan& changed) { changed.planes = planes; });
    }
  }
  if (plan.pass_beside) {
    try_change([](MemoryPlan& changed) {
      changed.selection_bytes = changed.variables() * kSelectionBytesPerVariable;
    });
  }
  // Enough for H in four chunks, or in eight: mixed additions gain little from longer ones.
  grow_work(vector_bytes(plan) / 4 * (tuning.batch_affine ? 14 : 9));
  const auto try_resident = [&](Query query) {
    try_change([query](MemoryPlan& changed) { changed.resident[query] = true; });
  };
  try_resident(Query::h);
  if (!plan.resident[Query::h]) {
    try_change([&](MemoryPlan& changed) { changed.h_head = head_of_h(plan, tuning, spare()); });
  }
  for (const Query query : variable_queries(false)) try_resident(query);
  if (plan.h_head == 0) grow_work(kUnlimited);
  try_resident(Query::b_g1);  // Only a caller's own r needs it.
  return plan;
}

}  // namespace

u32 MemoryPlan::log_domain() const { return std::countr_zero(sizes.domain()); }

u32 MemoryPlan::points(Query query) const {
  return sizes.points()[query] + (query == Query::l ? sizes.ic : 0);
}

u32 MemoryPlan::points_on_card(Query query) const {
  return resident[query] ? points(query) : query == Query::h ? h_head : 0;
}

std::size_t MemoryPlan::resident_bytes() const {
  std::size_t total = 0;
  for (const Query query : kQueries) {
    total += std::size_t{points_on_card(query)} * point_bytes(query);
  }
  return total;
}

std::size_t MemoryPlan::bytes() const { return Layout(*this, nullptr).bytes; }

Layout::Layout(const MemoryPlan& plan, std::byte* memory) {
  const u32 words = plan.variables() / 32;
  const auto ranked_bits = [words](Carver& from) {
    return RankedBits{from.take<u32>(words), from.take<u32>(words + 1), words};
  };
  Carver carver(memory);
  for (const Query query : kQueries) {
    sections[query] =
        carver.take<std::byte>(std::size_t{plan.points_on_card(query)} * point_bytes(query));
  }
  selected_bases = carver.take_bytes(plan.selection_bytes);
  twiddles = Twiddles(carver, plan.log_domain(), {.fp64 = plan.fp64});
  for (RankedBits& set : densities) set = ranked_bits(carver);
  bit_rows = carver.take<u32>(2 * std::size_t{divide_up(plan.sizes.domain(), 64U)});
  const std::size_t plane_words = std::size_t{words} * plan.planes;
  planes = carver.take<u32>(plan.planes_on_card ? plane_words : 0);
  const auto take_stretches = [&](Carver& from) {
    for (std::byte*& stretch : stretches) stretch = from.take<std::byte>(plan.stretch_bytes);
  };
  if (plan.pass_beside) {
    take_stretches(carver);
    pass_scratch = carver.take_bytes(least_pass_scratch(plan.planes) + (plan.stretch_bytes / 2));
  }
  staging = carver.take_bytes(plan.staging_bytes);
  work = carver.take_bytes(plan.work_bytes);
  bytes = carver.used();

  const auto rest_of_work = [this](const Carver& part) {
    return work.subspan(std::min(part.used(), work.size()));
  };
  Carver batch(work.data());
  if (!plan.planes_on_card) planes = batch.take<u32>(plane_words);
  if (!plan.pass_beside) {
    take_stretches(batch);
    pass_scratch = rest_of_work(batch);
  }

  Carver witness(work.data());
  variables = witness.take<Fr>(plan.variables());
  ones = witness.take<u32>(plan.planes_on_card ? 0 : words);
  others = witness.take<u32>(words);
  for (RankedBits& set : others_in) set = ranked_bits(witness);
  selected = witness.take<u32>(words);
  for (RankedBits& set : selected_in) set = ranked_bits(witness);
  variables_scratch = rest_of_work(witness);
  variables_bytes = witness.used();

  Carver quotient(work.data());
  first_vector = quotient.take<Fr>(plan.sizes.domain());
  quotient_scratch = rest_of_work(quotient);
  second_vector = quotient.take<Fr>(plan.sizes.domain());
}

MemoryPlan smallest_plan(const prover::SrsSizes& sizes) {
  MemoryPlan plan{.sizes = sizes};
  plan.stretch_bytes = usual_stretch(plan);
  // Two bits a variable cover the scans' scratch.
  plan.work_bytes = work_bytes(plan, kLeastScratch + (plan.variables() / 4));
  plan.work_bytes = std::max(plan.work_bytes, work_for_pass(plan));
  return plan;
}

MemoryPlan plan_memory(const prover::SrsSizes& sizes, const CardTuning& tuning,
                       std::size_t budget) {
  MemoryPlan plan = smallest_plan(sizes);
  if (plan.bytes() > budget) {
    throw Error(Code::out_of_memory,
                std::format("a circuit of 2^{} rows needs {} of GPU memory, and the budget is {}. "
                            "Raise gpu-memory, or use a larger card.",
                            plan.log_domain(), format_bytes(plan.bytes()), format_bytes(budget)));
  }
  plan = spend(plan, tuning, budget, false);
  const bool all_on_card = std::ranges::all_of(variable_queries(false),
                                               [&](Query query) { return plan.resident[query]; });
  return all_on_card ? plan : spend(smallest_plan(sizes), tuning, budget, true);
}

}  // namespace sealant::cuda
