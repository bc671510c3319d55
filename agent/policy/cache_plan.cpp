#include "agent/policy/cache_plan.h"

#include <algorithm>
#include <set>

namespace sealant::agent {
namespace {

/// What `wanted` may push out, the least missed first.
std::vector<std::size_t> victims_for(const CacheEntry& wanted, std::span<const CacheEntry> entries,
                                     const std::vector<CacheStep>& steps) {
  std::vector<std::size_t> victims;
  for (std::size_t i = 0; i < entries.size(); ++i) {
    const CacheEntry& entry = entries[i];
    const bool present = entry.state == SrsState::loaded || entry.state == SrsState::loading;
    if (present && steps[i] == CacheStep::none && !entry.kept &&
        (!entry.demand || *wanted.demand < *entry.demand)) {
      victims.push_back(i);
    }
  }
  std::ranges::sort(victims, [&](std::size_t i, std::size_t j) {
    const CacheEntry& a = entries[i];
    const CacheEntry& b = entries[j];
    if (a.demand && b.demand) return *b.demand < *a.demand;
    if (a.demand || b.demand) return !a.demand;
    return a.last_used < b.last_used;
  });
  return victims;
}

}  // namespace

std::vector<CacheStep> plan_cache(std::span<const CacheEntry> entries, std::uint64_t budget_bytes,
                                  std::uint64_t headroom_bytes) {
  std::vector<CacheStep> steps(entries.size(), CacheStep::none);
  std::vector<std::size_t> wanted;
  std::set<Priority> loading;
  auto free_now = static_cast<std::int64_t>(budget_bytes);
  std::int64_t freed_soon = 0;
  std::int64_t bulk_vanilla = 0;
  std::optional<Rank> first_vanilla;
  auto headroom = static_cast<std::int64_t>(headroom_bytes);
  for (std::size_t i = 0; i < entries.size(); ++i) {
    const CacheEntry& entry = entries[i];
    const auto bytes = static_cast<std::int64_t>(entry.bytes);
    if (entry.vanilla && entry.demand) {
      first_vanilla = std::min(first_vanilla.value_or(*entry.demand), *entry.demand);
    }
    if (entry.state == SrsState::absent) {
      if (entry.demand) wanted.push_back(i);
      continue;
    }
    free_now -= bytes;
    if (entry.kept) headroom = std::max<std::int64_t>(headroom - bytes, 0);
    if (entry.state == SrsState::unloading) freed_soon += bytes;
    if (entry.vanilla && entry.load_class == Priority::bulk) bulk_vanilla += bytes;
    if (!entry.vanilla && entry.state == SrsState::loading) loading.insert(entry.load_class);
  }
  std::ranges::stable_sort(wanted, {}, [&](std::size_t i) { return *entries[i].demand; });

  for (const std::size_t i : wanted) {
    const CacheEntry& entry = entries[i];
    const auto bytes = static_cast<std::int64_t>(entry.bytes);
    const std::int64_t need = bytes + (entry.kept ? 0 : headroom);
    if (entry.kept) headroom = std::max<std::int64_t>(headroom - bytes, 0);
    // A PoSt's proofs are read at once where only seals' proofs, which soon go, are in their way.
    const bool post_vanilla = entry.vanilla && entry.demand->priority != Priority::bulk;
    if (need <= free_now + (post_vanilla ? bulk_vanilla : 0)) {
      const bool first = entry.vanilla || loading.insert(entry.demand->priority).second;
      steps[i] = first ? CacheStep::load : CacheStep::wait_for_load;
      free_now -= bytes;
      continue;
    }

    steps[i] = CacheStep::wait_for_memory;
    if (entry.vanilla && entry.demand != first_vanilla) continue;  // Reading ahead evicts nothing.
    std::vector<std::size_t> victims = victims_for(entry, entries, steps);
    std::int64_t gain = 0;
    std::size_t count = 0;
    while (free_now + freed_soon + gain < need && count < victims.size()) {
      gain += static_cast<std::int64_t>(entries[victims[count++]].bytes);
    }
    if (free_now + freed_soon + gain < need) continue;  // More urgent work holds the memory.
    victims.resize(count);
    for (const std::size_t victim : victims) {
      const bool idle = entries[victim].state == SrsState::loaded && entries[victim].leases == 0;
      steps[victim] = idle ? CacheStep::evict : CacheStep::close;
    }
    freed_soon += gain;
    free_now -= bytes;
  }
  return steps;
}

std::uint64_t least_budget(std::span<const CacheEntry> entries, std::uint64_t headroom_bytes) {
  std::uint64_t kept = 0;
  std::uint64_t srs = 0;
  std::uint64_t vanilla = 0;
  for (const CacheEntry& entry : entries) {
    std::uint64_t& largest = entry.vanilla ? vanilla : srs;
    if (entry.kept) {
      kept += entry.bytes;
    } else if (entry.demand) {
      largest = std::max(largest, entry.bytes);
    }
  }
  return kept + headroom_bytes + srs + vanilla;
}

}  // namespace sealant::agent
