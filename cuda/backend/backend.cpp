#include "cuda/backend/backend.h"

#include <algorithm>
#include <format>
#include <optional>

#include "cuda/backend/interrupted_feed.h"
#include "cuda/backend/pinning.h"
#include "cuda/backend/proof_sums.h"
#include "cuda/field/self_check.h"
#include "cuda/sharing.h"
#include "io/base/arithmetic.h"
#include "io/base/text.h"

namespace sealant::cuda {
namespace {

/// On a card that nobody else uses: what other programs hold now may be free by the time of a
/// proof.
u64 budget_for(const Card& card, const prover::BackendOptions& options, u64 headroom) {
  const u64 total = card.device.total_bytes;
  u64 budget = less(total, kDriverMargin);
  if (!options.urgent && headroom != 0) {
    budget = std::min(budget, bulk_share(kEveryProofBytes, budget, headroom));
  }
  if (options.budget_bytes != 0) budget = std::min(budget, options.budget_bytes);
  return options.urgent ? urgent_share(budget, less(total, kContextBytes), kLeastHeadroom) : budget;
}

/// Throws out_of_memory with both numbers.
Buffer take_from_card(u64 bytes) {
  try {
    return {Buffer::Kind::device, bytes};
  } catch (const Error& error) {
    if (error.code() != Code::out_of_memory) throw;
    throw Error(Code::out_of_memory,
                std::format("{} of the card's memory are needed, and other programs leave {}. "
                            "nvidia-smi names them.",
                            format_bytes(bytes), format_bytes(free_device_bytes())));
  }
}

}  // namespace

GpuBackend::GpuBackend(const Card& card, const prover::BackendOptions& options,
                       const PlatformOptions& shared)
    : card_(card),
      state_(card, options.urgent),
      urgent_(options.urgent),
      headroom_(shared.headroom_bytes),
      budget_(budget_for(card, options, shared.headroom_bytes)) {
  state_.tuning.batch_affine = shared.batch_affine.value_or(state_.tuning.batch_affine);
  state_.tuning.fp64 = shared.fp64.value_or(state_.tuning.fp64);
  if (urgent_) {
    grow_urgent_arena(std::min(budget_, kLeastUrgentBytes));
  } else {
    check_field_code(state_.stepper.compute, state_.tuning.fp64);
  }
}

u64 GpuBackend::minimum_budget(const prover::SrsSizes& sizes) const {
  return smallest_plan(sizes).bytes();
}

prover::DeviceMemory GpuBackend::memory() const { return {budget_, allocated_, resident_}; }

void GpuBackend::forget() {
  state_.forget_srs();
  resident_ = 0;
  if (!urgent_) free_arena();
}

void GpuBackend::free_arena() {
  state_.arena = {};
  allocated_ = 0;
}

/// The old arena goes only when the new one is there, so WinningPoSt is never left without.
void GpuBackend::grow_urgent_arena(u64 least) {
  const u64 held = state_.arena.size();
  if (held == budget_) return;
  const u64 free = free_device_bytes();
  const u64 spare = less(free, held == 0 ? kDriverMargin : kLeastHeadroom);
  const u64 bytes = std::max(least, urgent_share(std::min(budget_, spare), free, kLeastHeadroom));
  if (bytes <= held) return;
  try {
    state_.arena = take_from_card(bytes);
  } catch (const Error& error) {
    if (error.code() != Code::out_of_memory || held < least) throw;
    return;
  }
  state_.forget_srs();
  allocated_ = bytes;
}

u64 GpuBackend::share_now(const prover::SrsSizes& sizes) const {
  const u64 free = free_device_bytes() + state_.arena.size();
  return std::min(budget_, bulk_share(minimum_budget(sizes), free, headroom_));
}

bool GpuBackend::can_widen() const {
  if (urgent_) return false;
  const MemoryPlan& plan = state_.plan;
  const MemoryPlan wider = plan_memory(plan.sizes, state_.tuning, share_now(plan.sizes));
  const bool holds_more = wider.resident_bytes() > plan.resident_bytes();
  return wider.bytes() > plan.bytes() + (holds_more ? 0 : plan.bytes() / 32);
}

void GpuBackend::plan_for(const prover::Srs& srs) {
  select(card_);
  if (urgent_) grow_urgent_arena(std::min(budget_, minimum_budget(srs.sizes)));
  if (state_.srs_id == srs.id && !can_widen()) return;
  state_.forget_srs();
  resident_ = 0;
  if (urgent_) {
    allocate(srs.sizes, state_.arena.size());
  } else {
    plan_bulk(srs.sizes);
  }
}

void GpuBackend::plan_bulk(const prover::SrsSizes& sizes) {
  // Another program can take memory between the measurement and the allocation.
  for (int tries_left = 2; tries_left >= 0; --tries_left) {
    try {
      allocate(sizes,
               tries_left == 0 ? std::min(budget_, minimum_budget(sizes)) : share_now(sizes));
      return;
    } catch (const Error& error) {
      if (error.code() != Code::out_of_memory || tries_left == 0) throw;
    }
  }
}

void GpuBackend::allocate(const prover::SrsSizes& sizes, u64 budget) {
  const MemoryPlan plan = plan_memory(sizes, state_.tuning, budget);
  if (plan.bytes() > state_.arena.size() || state_.arena.size() > budget) {
    free_arena();
    state_.arena = take_from_card(plan.bytes());
    allocated_ = plan.bytes();
  }
  const std::size_t host_bytes = plan.planes_on_card ? 0 : plan.planes * plan.plane_bytes();
  if (host_bytes > state_.planes.size()) state_.planes = Buffer(Buffer::Kind::pinned, host_bytes);
  state_.plan = plan;
  resident_ = plan.resident_bytes();
}

void GpuBackend::make_resident(const prover::Srs& srs) {
  plan_for(srs);
  ProofSums(state_, srs).load_bases();
}

void GpuBackend::prove(const prover::Srs& srs, prover::Feed& feed) {
  std::optional<PinningPause> pause;
  if (urgent_) pause.emplace();
  // A busy feed never runs dry, so it is interrupted for a wider plan.
  for (bool more = true; more;) {
    plan_for(srs);
    InterruptedFeed until_wider(feed, [this] { return can_widen(); });
    ProofSums(state_, srs).prove(until_wider);
    more = until_wider.has_more();
  }
}

}  // namespace sealant::cuda
