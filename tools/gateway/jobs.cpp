#include "tools/gateway/jobs.h"

#include <sys/random.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <format>
#include <thread>

#include "io/base/text.h"
#include "ipc/sealed_file.h"
#include "tools/gateway/log.h"

namespace sealant::gateway {
namespace {

using filecoin::Kind;

constexpr const char* kStopping = "The gateway is stopping. Send the request again.";

/// Jobs of one urgency share an allowance. Seals have the lowest.
int urgency(Kind kind) { return kind == Kind::winning ? 2 : kind == Kind::window ? 1 : 0; }

std::string random_id() {
  std::array<std::uint8_t, 16> bytes{};
  if (::getrandom(bytes.data(), bytes.size(), 0) != std::ssize(bytes)) {
    throw system_error("Cannot draw a job's id");
  }
  return to_hex(bytes.data(), bytes.size());
}

/// Runs `work`, and gives whatever it throws as an Error.
std::optional<Error> failure_of(const std::function<void()>& work) {
  try {
    work();
    return std::nullopt;
  } catch (const Error& error) {
    return error;
  } catch (const std::exception& error) {
    return Error(Code::internal, error.what());
  }
}

}  // namespace

struct Jobs::Job {
  OpenJob facts;
  std::string label;
  std::string cancelled_because;  ///< Empty unless it is to end.
  std::optional<JobResult> result;
  std::condition_variable ended;
  unsigned waiters = 0;
  Nanoseconds claimed_at = monotonic_ns();
  bool dropped = false;  ///< It stays, and counts, only until its thread has let its memory go.

  void cancel(const std::string& why) {
    if (cancelled_because.empty()) cancelled_because = why;
  }
};

std::size_t Jobs::admit(const Job& job) {
  const Kind kind = job.facts.kind;
  const bool is_seal = urgency(kind) == 0;
  if (!(is_seal ? takes_seals_ : takes_posts_)) throw Error(Code::draining, kStopping);
  std::size_t ahead = 0;
  std::size_t count = 0;
  std::uint64_t bytes = 0;
  for (const auto& [id, other] : jobs_) {
    if (other->result || urgency(other->facts.kind) < urgency(kind)) continue;
    ++ahead;
    if (urgency(other->facts.kind) > urgency(kind)) continue;
    ++count;
    bytes += other->facts.bytes;
  }
  const std::size_t most = is_seal ? options_.max_seals : limits::kPosts;
  if (count < most && (count == 0 || bytes + job.facts.bytes <= most * limits::kBytesPerJob)) {
    return ahead;
  }
  ++ended_[kind]["refused"];
  throw Error(Code::limit_exceeded,
              std::format("The gateway holds {} {} jobs ({}), and has no room for another. Send it "
                          "again later{}.",
                          count, is_seal ? "sealing" : title(kind), format_bytes(bytes),
                          is_seal ? ", lower Cuzk.MaxPending, or raise --max-seals" : ""));
}

Jobs::Ticket Jobs::submit(const ProofRequest& request) {
  Ticket ticket{random_id()};
  const auto job = std::make_shared<Job>(OpenJob{request.statement.kind}, request.label);
  for (const std::string_view proof : request.vanilla_proofs) job->facts.bytes += proof.size();
  {
    const std::scoped_lock lock(mutex_);
    ticket.ahead = admit(*job);
    jobs_.emplace(ticket.id, job);
  }
  auto error = failure_of([&] {
    auto proofs = std::make_shared<Fd>(ipc::make_sealed_file(request.vanilla_proofs));
    std::thread(&Jobs::prove, this, job, ipc::VanillaJob{request.statement, std::move(proofs)})
        .detach();
  });
  if (error) finish(*job, {.error = std::move(error)});
  return ticket;
}

void Jobs::prove(const JobPointer& job, ipc::VanillaJob work) {
  JobResult result;
  result.error = failure_of([&] {
    const std::uint64_t patience_ms = options_.agent_timeout / kMillisecond;
    ipc::Client client({.runtime_dir = options_.runtime_dir,
                        .reconnect_timeout_ms = patience_ms,
                        .connect_timeout_ms = patience_ms});
    std::string told;
    result.outcome = client.prove_vanilla(work, [&](const ipc::JobProgress& progress) {
      if (!progress.waits_for.empty() && progress.waits_for != told) {
        told = progress.waits_for;
        log::info(job->label + " waits: " + told);
      }
      const std::scoped_lock lock(mutex_);
      job->facts.agent_id = progress.job_id;
      if (!job->cancelled_because.empty()) throw Error(Code::cancelled, job->cancelled_because);
    });
  });
  work.proofs.reset();
  finish(*job, std::move(result));
}

void Jobs::finish(Job& job, JobResult result) {
  const std::string outcome(result.error ? name(result.error->code()) : "ok");
  if (result.error) {
    log::warn(std::format("{} ended as {}: {}", job.label, outcome, result.error->what()));
  } else {
    log::info(std::format("{} was proved in {}, as the agent's job {}", job.label,
                          format_duration(result.outcome.wall_ns), result.outcome.job_id));
  }
  const std::scoped_lock lock(mutex_);
  ++ended_[job.facts.kind][outcome];
  job.result = std::move(result);
  job.claimed_at = monotonic_ns();
  job.ended.notify_all();
}

std::optional<JobResult> Jobs::await(const std::string& id, const std::function<bool()>& give_up) {
  std::unique_lock lock(mutex_);
  const auto found = jobs_.find(id);
  if (found == jobs_.end() || found->second->dropped) {
    throw Error(Code::not_found,
                std::format("There is no job \"{}\". A job is forgotten when the gateway restarts, "
                            "or when nobody has awaited it for {}.",
                            printable(id, 80), write_time(options_.unclaimed_timeout)));
  }
  const JobPointer job = found->second;
  ++job->waiters;
  while (!job->result && !give_up()) job->ended.wait_for(lock, std::chrono::milliseconds(100));
  --job->waiters;
  job->claimed_at = monotonic_ns();
  return job->result;
}

bool Jobs::cancel(const std::string& id, const std::string& why) {
  const std::scoped_lock lock(mutex_);
  const auto found = jobs_.find(id);
  if (found == jobs_.end() || found->second->result) return false;
  found->second->cancel(why);
  return true;
}

void Jobs::drop(const std::string& id) {
  const std::scoped_lock lock(mutex_);
  const auto found = jobs_.find(id);
  if (found == jobs_.end()) return;
  found->second->cancel("Its caller went away.");
  found->second->dropped = true;
  if (found->second->result) jobs_.erase(found);
}

void Jobs::expire() {
  const std::scoped_lock lock(mutex_);
  const Nanoseconds now = monotonic_ns();
  std::vector<Job*> results;
  for (const auto& [id, job] : jobs_) {
    if (job->waiters == 0 && now - job->claimed_at > options_.unclaimed_timeout) {
      job->cancel("Nobody awaited it for " + write_time(options_.unclaimed_timeout) + ".");
      job->dropped = true;
    }
    if (job->result) results.push_back(job.get());
  }
  std::ranges::sort(results, std::greater(), &Job::claimed_at);
  for (std::size_t i = limits::kKeptResults; i < results.size(); ++i) results[i]->dropped = true;
  std::erase_if(jobs_,
                [](const auto& each) { return each.second->dropped && each.second->result; });
}

void Jobs::stop(bool posts_too) {
  const std::scoped_lock lock(mutex_);
  takes_seals_ = false;
  takes_posts_ = !posts_too;
  for (const auto& [id, job] : jobs_) {
    if (posts_too || urgency(job->facts.kind) == 0) job->cancel(kStopping);
  }
}

Census Jobs::census() const {
  const std::scoped_lock lock(mutex_);
  Census census{.ended = ended_};
  for (const auto& [id, job] : jobs_) {
    if (!job->result) census.open.push_back(job->facts);
  }
  return census;
}

}  // namespace sealant::gateway
