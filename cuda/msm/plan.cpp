#include "cuda/msm/plan.h"

#include <algorithm>
#include <bit>

#include "cuda/msm/workspace.h"

namespace sealant::cuda {
namespace {

// Costs, in Fp products on G1. The arithmetic of G2 costs three times as much.
constexpr double kMixedAddition = 10;
constexpr double kAffineAddition = 7.5;
constexpr double kAffineAdditionG2 = 6.6;  // Its traffic is only twice that of G1.
constexpr double kAffineTask = 33;         // Its first sweep, and the mixed addition that ends it.
constexpr double kFullAddition = 14;
constexpr double kInversion = 38;
constexpr double kGrouping = 0.7;
constexpr double kTaskUpkeep = 2;
constexpr double kChunkLaunches = 4e4;  // for each multiprocessor

constexpr u32 kMaxWindows = 85;
constexpr u32 kMinChunk = 1U << 8;
constexpr u32 kMaxEntries = 7U << 28;

/// Short enough that the entries of a single bucket would still occupy the card. Affine tasks are
/// dear, so they may be up to four times as long where that keeps the usual bucket in one.
u32 task_length(const MsmPlan& plan) {
  if (plan.batch_threads == 0) {
    const u32 wanted_tasks = plan.multiprocessors * kMixedTasksPerMultiprocessor;
    return std::clamp(plan.entries() / wanted_tasks, 16U, kMaxTaskLength);
  }
  const u32 usual = plan.entries() / (plan.batch_threads * kTasksPerBatchThread);
  const u32 whole_bucket = 2 * (plan.chunk_terms >> plan.log_row);
  return std::clamp(whole_bucket <= 4 * usual ? std::max(usual, whole_bucket) : usual, 32U,
                    kMaxTaskLength);
}

double cost(const MsmPlan& plan) {
  const double entries = plan.entries();
  const double narrow_length = static_cast<double>(plan.chunk_terms) / (1U << plan.log_row);
  const double slots = 1.5 * narrow_length > plan.task_length ? plan.slots() : 0;
  const double tasks = std::min<double>(entries, plan.buckets()) + slots;
  double adding = entries * kMixedAddition;
  if (plan.batch_threads != 0) {
    if (tasks / plan.batch_threads < 2 * kMinSumsPerInversion) return 1e30;
    const double steps = std::min<double>(narrow_length, plan.task_length);
    const double each = plan.shape.group == prover::Group::g1 ? kAffineAddition : kAffineAdditionG2;
    adding = ((entries - tasks) * each) + (tasks * kAffineTask) +
             (steps * plan.batch_threads * kInversion);
  }
  const double weight = plan.shape.group == prover::Group::g1 ? 1 : 3;
  const double chunk = (weight * (adding + (slots * kFullAddition))) + (kGrouping * entries) +
                       (kTaskUpkeep * plan.tasks()) + (kChunkLaunches * plan.multiprocessors);
  const double chunks = static_cast<double>(plan.shape.terms) / plan.chunk_terms;
  // The first chunk of streamed bases arrives with little to hide it.
  const double waiting = plan.shape.resident ? 0 : weight * 24 * plan.chunk_terms;
  return (chunks * chunk) + waiting + (weight * 2 * kFullAddition * plan.buckets());
}

bool gains_by_strips(const MsmPlan& plan) {
  return plan.batch_threads != 0 && plan.shape.planes == 0 &&
         plan.chunk_terms == plan.shape.terms && plan.log_row >= 2 * kLogStrip &&
         plan.strips().buckets() / plan.batch_threads >= 2 * kMinSumsPerInversion;
}

}  // namespace

void MsmPlan::split_into(u32 window_count) {
  windows = window_count;
  wide_windows = kDigitBits % windows;
  log_row = (kDigitBits / windows) - 1;
}

MsmPlan MsmPlan::strips() const {
  return {.shape = {.group = shape.group, .terms = buckets(), .resident = true},
          .multiprocessors = multiprocessors,
          .windows = 2 * rows(),
          .log_row = log_row - kLogStrip,
          .chunk_terms = 1U << log_row,
          .task_length = kMaxTaskLength,
          .batch_threads = batch_threads,
          .fp64 = fp64};
}

std::optional<MsmPlan> plan_msm(const MsmShape& shape, const CardTuning& tuning,
                                std::size_t scratch_bytes) {
  std::optional<MsmPlan> best;
  double least = 1e29;
  const auto try_chunks = [&](MsmPlan plan) {
    const u32 all = std::max(shape.terms, 1U);
    for (u32 chunk = std::bit_ceil(all); chunk >= std::min(all, kMinChunk); chunk /= 2) {
      plan.chunk_terms = std::min(chunk, all);
      if (u64{plan.chunk_terms} * plan.windows > kMaxEntries) continue;
      for (const bool batched : {false, true}) {
        if (batched && !tuning.batch_affine) continue;
        plan.batch_threads = batched ? tuning.multiprocessors * kBatchThreads : 0;
        plan.task_length = task_length(plan);
        plan.by_strips = gains_by_strips(plan);
        const double its_cost = cost(plan);
        if (its_cost < least && Workspace(plan, nullptr).bytes <= scratch_bytes) {
          least = its_cost;
          best = plan;
        }
      }
    }
  };
  MsmPlan plan{.shape = shape,
               .multiprocessors = tuning.multiprocessors,
               .log_row = shape.planes,
               .fp64 = tuning.fp64};
  if (shape.planes != 0) {
    try_chunks(plan);
    return best;
  }
  for (u32 windows = kMinWindows; windows <= kMaxWindows; ++windows) {
    plan.split_into(windows);
    try_chunks(plan);
  }
  return best;
}

}  // namespace sealant::cuda
