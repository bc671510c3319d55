#include "cuda/msm/workspace.h"

#include <algorithm>

#include "cuda/device/carver.h"

namespace sealant::cuda {

Workspace::Workspace(const MsmPlan& plan, std::byte* memory) {
  const std::size_t point = prover::point_bytes(plan.shape.group);
  const std::size_t batched_tasks =
      plan.batch_threads == 0 ? 0 : round_up(plan.tasks(), kBatchBlockThreads);
  Carver carver(memory);
  const auto double_array = [&carver](std::size_t count) {
    return DoubleArray{carver.take<u32>(count), carver.take<u32>(count)};
  };

  buckets = carver.take<std::byte>((plan.by_strips ? 1 : 2) * point * plan.buckets());
  Carver last = carver;
  strips = last.take<std::byte>(plan.by_strips ? Workspace(plan.strips(), nullptr).bytes : 0);
  const std::size_t staged = plan.shape.resident ? 0 : point * plan.chunk_terms;
  staged_bases[1] = carver.take<std::byte>(plan.chunk_terms < plan.shape.terms ? staged : 0);
  // Each window of digits starts on a line, and so does each step of the entries by step.
  entries = double_array(plan.entries() + (32 * kMaxTaskLength));
  bucket_begin = carver.take<u32>(plan.buckets() + 1);
  task_begin = carver.take<u32>(plan.tasks());
  task_shortfall = double_array(plan.tasks());
  task_order = double_array(plan.tasks());
  slot_bucket = carver.take<u32>(plan.slots());
  slot_first = carver.take<u32>(plan.slots());
  steps = carver.take<Steps>(1);

  Carver later = carver;
  term_bases = carver.take<u32>(plan.chunk_terms);
  bin_begin = carver.take<u32>(plan.bins() + 1);
  band_cursors = carver.take<u32>(std::size_t{plan.bands()} * plan.bins());
  band_ends = carver.take<u32>(std::size_t{plan.bins()} * plan.bands());
  tiles = carver.take<Tile>(plan.tiles());
  sort_scratch = carver.take_bytes(primitive_scratch_bytes(plan.tasks()));
  slots = later.take<std::byte>(2 * point * plan.slots());
  running_sums = later.take<std::byte>(point * batched_tasks);
  running_products = later.take<std::byte>(point / 2 * plan.batch_threads);
  spoiled = later.take<u8>(batched_tasks);
  Carver& longer = carver.used() < later.used() ? later : carver;
  staged_bases[0] = longer.take<std::byte>(staged);
  bytes = std::max(longer.used(), last.used());
}

}  // namespace sealant::cuda
