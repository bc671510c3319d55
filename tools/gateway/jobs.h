// The gateway's jobs. Each has a thread and a connection to the agent, and the agent orders them.
// Seals, WindowPoSts and WinningPoSts have separate allowances, so none can crowd another out.
#pragma once

#include <condition_variable>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "ipc/client/client.h"
#include "tools/gateway/options.h"
#include "tools/gateway/request.h"

namespace sealant::gateway {

struct JobResult {
  ipc::Outcome outcome;
  std::optional<Error> error;
};

struct OpenJob {
  filecoin::Kind kind;
  std::uint64_t bytes = 0;
  std::uint64_t agent_id = 0;  ///< Zero until the agent has it.
};

struct Census {
  std::vector<OpenJob> open;
  /// By kind, then by "ok", "refused" or the name of an error code.
  std::map<filecoin::Kind, std::map<std::string, std::uint64_t>> ended;
};

class Jobs {
 public:
  struct Ticket {
    std::string id;         ///< 128 random bits: whoever has it may await and cancel the job.
    std::size_t ahead = 0;  ///< Open jobs that are at least as urgent.
  };

  explicit Jobs(const Options& options) : options_(options) {}

  /// Copies the vanilla proofs and starts the job. Throws limit_exceeded, or draining after stop().
  Ticket submit(const ProofRequest& request);

  /// Nothing once `give_up` holds, which it asks ten times a second. Throws not_found.
  std::optional<JobResult> await(const std::string& id, const std::function<bool()>& give_up);

  /// Whether the job was open. It ends as cancelled, with `why` as its message.
  bool cancel(const std::string& id, const std::string& why);
  /// Cancels the job if it is open, and keeps no result.
  void drop(const std::string& id);

  /// Drops the jobs and results that nobody has awaited for too long.
  void expire();

  /// Cancels the seals, and takes no more of them. With `posts_too`, the PoSts as well.
  void stop(bool posts_too);

  [[nodiscard]] Census census() const;

 private:
  struct Job;
  using JobPointer = std::shared_ptr<Job>;

  /// Counts the job against its allowance. Called with the lock held.
  std::size_t admit(const Job& job);
  void prove(const JobPointer& job, ipc::VanillaJob work);
  void finish(Job& job, JobResult result);

  const Options& options_;
  mutable std::mutex mutex_;  ///< Held for bookkeeping alone, never across a copy or a wait.
  std::map<std::string, JobPointer> jobs_;
  std::map<filecoin::Kind, std::map<std::string, std::uint64_t>> ended_;
  bool takes_seals_ = true;
  bool takes_posts_ = true;
};

}  // namespace sealant::gateway
