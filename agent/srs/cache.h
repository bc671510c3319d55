// The SRS in host memory: one copy of each, shared by all jobs and devices.
#pragma once

#include <atomic>
#include <functional>
#include <map>

#include "agent/context.h"
#include "agent/srs/digests.h"
#include "agent/srs/entry.h"

namespace sealant::agent {

class SrsCache {
 public:
  struct Handlers {
    /// Its state or its step is a new one.
    std::function<void(const SrsHandle&)> changed;
    /// No job can be proved with it.
    std::function<void(const SrsHandle&, const Error&)> failed;
    /// A preload of it is complete.
    std::function<void(const SrsHandle&, Priority)> preloaded;
  };

  SrsCache(Context& context, Handlers handlers);
  ~SrsCache() { stopping_ = true; }

  /// The entry for this file, for work of this class. Hold it with a job or a preload before the
  /// next plan(). Throws if it can never be loaded.
  SrsHandle admit(const SrsFile& source, Priority priority);
  /// Calls `loaded` unless it is empty.
  void preload(const SrsHandle& entry, Priority priority, Completion loaded);
  /// Evicts the entries that match as soon as they have no job. Returns whether there were any.
  /// Throws in_use for WinningPoSt's.
  bool evict(const std::function<bool(const SrsFile&)>& matches);
  /// Fails its jobs, and has the next one load the file anew.
  void condemn(const SrsHandle& entry, const Error& error);
  void check_digests();

  /// Starts the loads and evictions that are due, with `pool_bytes` of the budget taken.
  void plan(std::uint64_t pool_bytes);

  [[nodiscard]] const std::map<SrsId, SrsHandle>& entries() const { return entries_; }
  /// Loaded, or on the way in or out.
  [[nodiscard]] std::uint64_t bytes() const;
  /// Why a job on this entry can get no lease now; empty if it can.
  [[nodiscard]] std::string obstacle(const SrsEntry& entry) const;

 private:
  [[nodiscard]] std::uint64_t budget_bytes() const;
  [[nodiscard]] std::uint64_t headroom_bytes() const;
  [[nodiscard]] Outcome refusal(const SrsEntry& entry, bool kept) const;
  void drop_changed_files();
  void tidy();
  void load(const SrsHandle& entry, Priority priority);
  void finish_preload(const SrsHandle& entry, const Outcome& outcome);
  void unload(const SrsHandle& entry);

  Context& context_;
  Handlers handlers_;
  SrsId last_id_ = 0;
  std::map<SrsId, SrsHandle> entries_;
  std::atomic<bool> stopping_ = false;
  Digests digests_;
  Crew loaders_;
  Crew unloader_;
};

}  // namespace sealant::agent
