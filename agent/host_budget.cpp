#include "agent/host_budget.h"

#include <algorithm>

#include "agent/format.h"
#include "io/base/arithmetic.h"
#include "io/base/text.h"

namespace sealant::agent {
namespace {

/// However little other programs leave, a seal and a WinningPoSt can run.
constexpr std::uint64_t kLeastBudgetBytes = 3 * kGiB;

}  // namespace

void HostBudget::measure(const HostFacts& host, std::uint64_t own_bytes,
                         std::uint64_t own_huge_bytes) {
  const std::uint64_t budget = context_.host.budget_bytes;
  // The page cache gets what would be free with all of the budget in use.
  const std::uint64_t with_own = host.usable_bytes() + own_bytes;
  page_cache_bytes_ = less(with_own, std::max(own_bytes, budget));
  if (!follows_machine()) return;
  context_.budget_now =
      std::max(budget_now(host, own_bytes, own_huge_bytes), std::min(budget, kLeastBudgetBytes));
}

std::uint64_t HostBudget::budget_bytes() const {
  return std::min(context_.host.budget_bytes + (follows_machine() ? on_top_bytes_ : 0),
                  context_.budget_now);
}

void HostBudget::advance(std::span<MemoryUser* const> users) {
  const HostPlan& host = context_.host;
  MemoryWishes wishes{.budget_bytes = follows_machine() ? context_.budget_now : host.budget_bytes,
                      .shared_bytes = host.budget_bytes,
                      .ring_bytes = host.ring_bytes(),
                      .vanilla_bytes = host.vanilla_bytes(),
                      .pool_bytes = pool_.bytes(),
                      .pool_needed_bytes = pool_.needed_bytes(),
                      .files = cache_.advance()};
  wishes.leaving_bytes = pool_.leaving_bytes() + cache_.bytes();
  on_top_bytes_ = 0;
  for (const FileWish& file : wishes.files) {
    wishes.leaving_bytes -= file.held_bytes;
    if (file.preloaded) on_top_bytes_ += file.bytes;
  }
  for (const MemoryUser* user : users) wishes.users.push_back(user->wish());

  const MemoryPlan plan = plan_memory(wishes);
  shifting_ = plan.shifting;
  cache_.share(plan.files, page_cache_bytes_);
  pool_.follow(plan);
  for (std::size_t i = 0; i < users.size(); ++i) users[i]->follow(plan.users[i]);
}

void HostBudget::require_room(const std::string& purpose, std::uint64_t bytes,
                              bool background) const {
  const HostPlan& host = context_.host;
  const std::uint64_t budget = host.budget_bytes;
  std::uint64_t taken = (host.least_segments * host.segment_bytes) + host.ring_bytes();
  if (background) taken += host.vanilla_bytes();
  for (const SrsHandle& entry : cache_.entries()) taken += entry->kept ? entry->bytes() : 0;
  if (taken + bytes <= budget) return;
  throw Error(
      Code::out_of_memory,
      text("{} needs {} of host memory, and the budget of {} leaves {} beside the pool and "
           "WinningPoSt's share: raise host_memory or lower pool_size",
           purpose, format_bytes(bytes), format_bytes(budget), format_bytes(less(budget, taken))));
}

}  // namespace sealant::agent
