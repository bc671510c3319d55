// The running agent's parts, wired together, and its answers to each request.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <vector>

#include "agent/jobs.h"

namespace sealant::agent {

class Service {
 public:
  /// Makes the pool and opens the devices, which takes seconds.
  Service(Context& context, const std::vector<WorkerPlan>& workers, std::size_t most_connections);
  Service(const Service&) = delete;
  Service& operator=(const Service&) = delete;
  ~Service();

  void listen(ipc::Fd listener) { connections_.listen(std::move(listener)); }

  /// Acts on the settings that can change: preloads and digests.
  void apply_config();
  [[nodiscard]] bool preloading() const { return configured_preloads_ != 0; }

  /// From now on it takes only WinningPoSts, which could not wait for the next agent.
  void begin_stop();
  void fail_all_jobs(const Error& error);
  [[nodiscard]] std::size_t open_jobs() const { return jobs_.size(); }

  /// Call after each round of events.
  void advance();
  /// Call a few times a second.
  void tick(Nanoseconds elapsed);
  /// Whether a lease waits for segments that come back without an event.
  [[nodiscard]] bool polling() const;

  /// Brings the context's status up to date.
  void describe();

 private:
  struct Request {
    const Client& client;
    Caller caller;
    std::vector<ipc::Fd>& descriptors;
  };
  using Opened = std::function<void(const Outcome&, const SrsFile&)>;

  void receive(const Client& client, ipc::Received& received);
  void handle(const Request& request, const ipc::Preload& preload);
  void handle(const Request& request, const ipc::Evict& evict);
  void handle(const Request& request, const ipc::OpenJob& open);
  void handle(const Request& request, const ipc::Drain& drain);

  /// Counts a request that is answered later. Call the result exactly once, with what to answer or,
  /// if that is done, with null.
  std::function<void(const Outcome*)> defer(const Request& request);
  void open_srs(const Request& request, const ipc::SrsRef& ref, Priority priority, Opened opened);
  void open_srs(Priority priority, std::function<SrsFile()> open, Opened opened);
  void preload(const SrsFile& source, Completion ready);
  void refuse_if_draining(Priority priority = Priority::bulk) const;

  Context& context_;
  std::unique_ptr<Workers> workers_;  ///< Before the pool, which is pinned on a chosen card.
  Pool pool_;
  SrsCache cache_;
  Connections connections_;
  Jobs jobs_;

  bool stopping_ = false;

  std::size_t configured_preloads_ = 0;
  std::map<ConnectionId, std::size_t> deferred_;
  std::vector<Action> when_prepared_;
  std::vector<Completion> when_drained_;
  Crew openers_;
};

}  // namespace sealant::agent
