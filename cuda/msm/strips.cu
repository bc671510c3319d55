// The entries of the sum that shortens another's rows of buckets: see MsmPlan::strips.
#include "cuda/device/launch.cuh"
#include "cuda/msm/lists.h"

namespace sealant::cuda {
namespace {

/// One entry per thread.
struct ListStrips : LightKernel {
  static constexpr const char* kName = "tasks";
  static constexpr u32 kStrip = 1U << kLogStrip;

  MsmPlan plan;
  Workspace work;

  SEALANT_INLINE void operator()(u32 index) const {
    const u32 strip = index / kStrip;
    const u32 member = index % kStrip;
    const u32 row = strip >> plan.log_row;
    const u32 place = strip - (row << plan.log_row);
    const u32 bucket = row % 2 == 0 ? (member << plan.log_row) + place : (place * kStrip) + member;
    work.entries.current[index] = (row / 2 * plan.chunk_terms) + bucket;
    if (index <= plan.buckets()) work.bucket_begin[index] = index * kStrip;
  }
};

}  // namespace

void list_strips(Stream& stream, const MsmPlan& plan, const Workspace& work) {
  launch_threads(stream, plan.entries(), ListStrips{{}, plan, work});
}

}  // namespace sealant::cuda
