// Opens parameter files off the loop, and loads those that are asked for ahead of any job.
#pragma once

#include <functional>
#include <vector>

#include "agent/devices/workers.h"
#include "agent/srs/cache.h"
#include "agent/system/thread_pool.h"

namespace sealant::agent {

class Preloads {
 public:
  using Opened = std::function<void(const MaybeError&, const SrsFile&)>;

  /// `on_preload` hears of each file as its preload starts.
  Preloads(Context& context, SrsCache& cache, Workers& workers,
           std::function<void(const SrsFile&)> on_preload);

  /// Runs `open` on a thread, and then `opened` on the loop.
  void open(Priority priority, std::function<SrsFile()> open, Opened opened);
  /// Calls `ready`, unless it is empty, when the SRS is loaded and on the idle devices. Throws as
  /// SrsCache::admit does.
  void preload(const SrsFile& source, Completion ready);

  /// Starts on the files of the `preload` setting.
  void apply_config();
  /// Whether any of those is still under way.
  [[nodiscard]] bool busy() const { return configured_ != 0; }

  /// Call after each round of events.
  void advance();

 private:
  Context& context_;
  SrsCache& cache_;
  Workers& workers_;
  std::function<void(const SrsFile&)> on_preload_;
  std::size_t configured_ = 0;
  std::vector<Action> when_prepared_;
  ThreadPool openers_;
};

}  // namespace sealant::agent
