// Loads parameter files ahead of any job: those that are asked for, and WinningPoSt's.
#pragma once

#include <list>
#include <set>
#include <vector>

#include "agent/devices/workers.h"
#include "agent/srs/cache.h"
#include "agent/srs/opener.h"

namespace sealant::agent {

class Preloads {
 public:
  Preloads(Context& context, Opener& opener, SrsCache& cache, Workers& workers);

  /// Calls `ready`, unless it is empty, when the SRS has all the memory that it gets, and is on the
  /// idle devices. Throws as SrsCache::claim does.
  SrsHandle preload(const SrsFile& source, Completion ready);
  /// For WinningPoSt's file in the params folder. Does nothing if it is kept already.
  void keep(const SrsFile& source);

  /// Starts on the files of the `preload` setting.
  void apply_config();
  /// Whether any of those, or WinningPoSt's, is still under way.
  [[nodiscard]] bool busy() const { return configured_ + keeping_ != 0; }
  /// Whether any preload waits for its reads, of which no event tells.
  [[nodiscard]] bool polling() const { return !loading_.empty(); }

  /// Call after each round of events.
  void advance();
  void fail(const SrsEntry& entry, const Error& error);

 private:
  struct Loading {
    SrsClaim claim;
    Completion ready;
  };

  void on_configured(const std::string& name, const MaybeError& failure);

  Context& context_;
  Opener& opener_;
  SrsCache& cache_;
  Workers& workers_;
  std::list<Loading> loading_;
  std::vector<Completion> when_on_devices_;
  JobId last_preload_ = 0;
  std::size_t configured_ = 0;
  std::size_t keeping_ = 0;
  std::set<SrsId> named_;  ///< By the setting as it is now.
};

}  // namespace sealant::agent
