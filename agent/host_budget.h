// Carries out the plan for the host's memory on the pool, the SRS and whatever else shares it.
#pragma once

#include <span>

#include "agent/pool/pool.h"
#include "agent/srs/cache.h"

namespace sealant::agent {

class HostBudget {
 public:
  HostBudget(Context& context, Pool& pool, SrsCache& cache)
      : context_(context), pool_(pool), cache_(cache) {}

  /// Takes note of what other programs leave, for an agent that holds so much.
  void measure(const HostFacts& host, std::uint64_t own_bytes, std::uint64_t own_huge_bytes);
  /// Call after each round of events.
  void advance(std::span<MemoryUser* const> users);
  /// Whether memory is on its way from one holder to another, of which no event tells.
  [[nodiscard]] bool shifting() const { return shifting_; }

  /// Throws out_of_memory unless `purpose` can ever have so much.
  void require_room(const std::string& purpose, std::uint64_t bytes, bool background = false) const;
  /// With what comes on top of it by default.
  [[nodiscard]] std::uint64_t budget_bytes() const;

 private:
  [[nodiscard]] bool follows_machine() const { return context_.config.host_memory == 0; }

  Context& context_;
  Pool& pool_;
  SrsCache& cache_;
  bool shifting_ = false;
  std::uint64_t on_top_bytes_ = 0;
  std::uint64_t page_cache_bytes_ = 0;
};

}  // namespace sealant::agent
