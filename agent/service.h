// The running agent's parts, wired together.
#pragma once

#include <vector>

#include "agent/host_budget.h"
#include "agent/pipeline.h"
#include "agent/socket/requests.h"
#include "agent/srs/auto_prepare.h"
#include "agent/srs/disk.h"
#include "agent/srs/survey.h"

namespace sealant::agent {

class Service {
 public:
  /// Makes the pool and opens the devices, which takes seconds.
  Service(Context& context, const std::vector<WorkerPlan>& workers);
  Service(const Service&) = delete;
  Service& operator=(const Service&) = delete;
  /// The lanes stop first: they read the pool and report to the pipeline.
  ~Service() { workers_.stop(); }

  void listen(Fd listener) { requests_.connections().listen(std::move(listener)); }

  /// Acts on the settings that can change: the params folder, preloads, digests and preparing.
  void apply_config();
  [[nodiscard]] bool preloading() const { return preloads_.busy() || survey_.busy(); }

  void begin_stop() { requests_.begin_stop(); }
  void fail_all_jobs(const Error& error);
  [[nodiscard]] std::size_t open_jobs() const { return jobs_.all().size(); }

  /// Call after each round of events.
  void advance();
  /// Call a few times a second.
  void tick(Nanoseconds elapsed);
  /// Whether something is awaited that comes without an event: segments, memory or reads.
  [[nodiscard]] bool polling() const;

  /// Brings the context's status up to date.
  void describe();

 private:
  void measure_memory();
  void require_room(const SrsFile& source, Priority priority, std::uint64_t segments) const;

  Context& context_;
  Workers workers_;  ///< Before the segments, which are pinned on a chosen card.
  PinnedSegments segments_;
  Pool pool_;
  Trust trust_;
  SrsDisk disk_;
  SrsCache cache_;
  HostBudget budget_;
  Pipeline pipeline_;
  Jobs jobs_;
  VanillaJobs vanilla_;
  Opener opener_;
  RequestedFiles files_;
  Survey survey_;
  Preloads preloads_;
  Preparation preparation_;
  AutoPrepare auto_prepare_;
  Requests requests_;
};

}  // namespace sealant::agent
