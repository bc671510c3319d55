#include "cuda/backend/backend.h"

#include <algorithm>

namespace sealant::cuda {
namespace {

/// The driver allocates kernels' stacks and its own tables as it goes.
constexpr u64 kDriverMargin = u64{320} << 20;

u64 budget_for(const prover::BackendOptions& options) {
  const u64 free = free_device_bytes();
  const u64 available = free - std::min(free, kDriverMargin);
  return options.budget_bytes == 0 ? available : std::min(options.budget_bytes, available);
}

}  // namespace

GpuBackend::GpuBackend(const Card& card, const prover::BackendOptions& options)
    : card_(card), bench_(card, options.urgent), budget_(budget_for(options)) {
  if (options.urgent) {
    bench_.arena = Buffer(Buffer::Kind::device, budget_);
    allocated_ = budget_;
  }
}

u64 GpuBackend::minimum_budget(const prover::SrsSizes& sizes) const {
  return smallest_plan(sizes).bytes();
}

prover::DeviceMemory GpuBackend::memory() const { return {budget_, allocated_, resident_}; }

void GpuBackend::forget() {
  bench_.srs_id.reset();
  bench_.densities.reset();
  resident_ = 0;
}

void GpuBackend::plan_for(const prover::Srs& srs) {
  select(card_);
  if (bench_.srs_id == srs.id) return;
  const MemoryPlan plan = plan_memory(srs.sizes, bench_.engine, budget_);
  forget();
  if (plan.bytes() > bench_.arena.size()) {
    bench_.arena = {};
    allocated_ = 0;
    bench_.arena = Buffer(Buffer::Kind::device, plan.bytes());
    allocated_ = plan.bytes();
  }
  bench_.plan = plan;
  resident_ = plan.resident_bytes();
}

void GpuBackend::prepare(const prover::Srs& srs) {
  plan_for(srs);
  Pipeline(bench_, srs).load_bases();
}

void GpuBackend::prove(const prover::Srs& srs, prover::Feed& feed) {
  plan_for(srs);
  Pipeline(bench_, srs).prove(feed);
}

}  // namespace sealant::cuda
