#include "tools/gateway/jobs.h"

#include <sys/random.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <format>
#include <functional>

#include "io/base/text.h"
#include "io/service/log.h"

namespace sealant::gateway {
namespace {

using filecoin::Kind;
using Stage = OpenJob::Stage;

constexpr auto kTick = std::chrono::milliseconds(250);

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

Error waited_too_long(bool for_a_drain, Nanoseconds patience) {
  if (for_a_drain) {
    return {Code::draining, "The agent has been draining for " + write_time(patience) +
                                ". `sealant drain --resume` ends that."};
  }
  return {Code::no_agent,
          "The agent has been away for " + write_time(patience) + ". See `sealant status`."};
}

}  // namespace

struct Jobs::Job {
  OpenJob facts;
  std::string label;
  std::optional<Error> must_end;
  std::optional<JobResult> result;
  std::condition_variable_any changed;
  unsigned waiters = 0;
  Nanoseconds claimed_at = 0;
  Nanoseconds agent_seen_at = 0;  ///< When it would last have taken the job.
  bool dropped = false;  ///< It stays, and counts, only until its thread has let its memory go.

  void end(const Error& why) {
    if (!must_end) must_end = why;
    changed.notify_all();
  }
};

Jobs::Jobs(const Options& options)
    : options_(options), clock_([this](const std::stop_token& stop) {
        for (; !stop.stop_requested(); std::this_thread::sleep_for(kTick)) {
          expire();
          advance();
        }
      }) {}

Jobs::Load Jobs::load(Kind kind, Stage stage) const {
  Load sum;
  for (const auto& [id, job] : jobs_) {
    const OpenJob& facts = job->facts;
    if (job->result || urgency(facts.kind) != urgency(kind) || facts.stage < stage) continue;
    ++sum.jobs;
    sum.bytes += facts.bytes;
  }
  return sum;
}

bool Jobs::has_room(Kind kind, std::uint64_t bytes) const {
  const Load held = load(kind, Stage::arriving);
  const std::size_t most = is_seal(kind) ? options_.max_seals : limits::kPosts;
  return held.jobs == 0 || (held.jobs < most && held.bytes + bytes <= most * limits::kBytesPerJob);
}

Jobs::Ticket Jobs::admit(Kind kind, std::uint64_t bytes) {
  Ticket ticket{random_id()};
  const std::scoped_lock lock(mutex_);
  if (!has_room(kind, bytes)) {
    ++ended_[kind]["refused"];
    const Load held = load(kind, Stage::arriving);
    throw Error(
        Code::limit_exceeded,
        std::format("The gateway holds {} {} jobs ({}), and has no room for another. Send it "
                    "again later{}.",
                    held.jobs, is_seal(kind) ? "sealing" : title(kind), format_bytes(held.bytes),
                    is_seal(kind) ? ", or raise --max-seals" : ""));
  }
  ticket.ahead = std::ranges::count_if(jobs_, [&](const auto& each) {
    return !each.second->result && urgency(each.second->facts.kind) >= urgency(kind);
  });
  jobs_.emplace(ticket.id, std::make_shared<Job>(OpenJob{kind, bytes}));
  return ticket;
}

void Jobs::start(const std::string& id, ProofRequest request) {
  std::unique_lock lock(mutex_);
  const JobPointer job = jobs_.at(id);
  job->label = request.label;
  job->facts.stage = Stage::in_line;
  job->claimed_at = job->agent_seen_at = monotonic_ns();
  line_.push_back(job);
  lock.unlock();
  auto error =
      failure_of([&] { std::thread(&Jobs::prove, this, job, std::move(request)).detach(); });
  if (error) finish(job, {.error = std::move(error)});
  advance();
}

void Jobs::advance() {
  std::unique_lock lock(mutex_);
  if (line_.empty()) return;
  lock.unlock();
  const AgentReport agent = read_agent(options_.runtime_dir);
  lock.lock();

  const Nanoseconds now = monotonic_ns();
  Load seals = load(Kind::porep, Stage::handed_over);
  line_.remove_if([&](const JobPointer& job) {
    OpenJob& facts = job->facts;
    const bool draining = is_draining(agent, facts.kind);
    if (live(agent) != nullptr && !draining) job->agent_seen_at = now;
    // A seal that does not fit counts too, so that no later one overtakes it.
    if (is_seal(facts.kind)) seals = {seals.jobs + 1, seals.bytes + facts.bytes};
    const bool fits = !is_seal(facts.kind) || (seals.jobs <= limits::kSealsAtAgent &&
                                               seals.bytes <= limits::kSealBytesAtAgent);
    // An absent agent is no reason to stay: under systemd, a connection is what starts it.
    if (fits && !draining) {
      facts.stage = Stage::handed_over;
      job->changed.notify_all();
    } else if (now - job->agent_seen_at > options_.agent_timeout) {
      job->end(waited_too_long(draining, options_.agent_timeout));
    }
    return facts.stage == Stage::handed_over;
  });
}

Nanoseconds Jobs::wait_in_line(Job& job) {
  std::unique_lock lock(mutex_);
  job.changed.wait(lock, [&] { return job.must_end || job.facts.stage == Stage::handed_over; });
  if (job.must_end) throw Error(*job.must_end);
  const Nanoseconds waited = monotonic_ns() - job.agent_seen_at;
  return options_.agent_timeout - std::min(waited, options_.agent_timeout);
}

void Jobs::prove(const JobPointer& job, ProofRequest request) {
  JobResult result;
  result.error = failure_of([&] {
    Spool::File waiting = std::move(request.vanilla_proofs);
    const Nanoseconds arrived_at = monotonic_ns();
    const Nanoseconds patience = wait_in_line(*job);
    const ipc::VanillaJob work{request.statement,
                               std::make_shared<Fd>(std::move(waiting).sealed())};
    const Nanoseconds in_line = monotonic_ns() - arrived_at;

    ipc::Client client({.runtime_dir = options_.runtime_dir,
                        .reconnect_timeout_ms = options_.agent_timeout / kMillisecond,
                        .connect_timeout_ms = patience / kMillisecond});
    std::string told;
    result.outcome = client.prove_vanilla(work, [&](const ipc::JobProgress& progress) {
      if (!progress.waits_for.empty() && progress.waits_for != told) {
        told = progress.waits_for;
        log::info("{} waits: {}", job->label, told);
      }
      const std::scoped_lock lock(mutex_);
      job->facts.agent_id = progress.job_id;
      if (job->must_end) throw Error(*job->must_end);
    });
    result.outcome.phases.push_back({"queue", in_line});
    result.outcome.wall_ns += in_line;
  });
  finish(job, std::move(result));
  advance();
}

void Jobs::finish(const JobPointer& job, JobResult result) {
  const std::string outcome(result.error ? name(result.error->code()) : "ok");
  if (result.error) {
    log::warn("{} ended as {}: {}", job->label, outcome, result.error->what());
  } else {
    log::info("{} was proved in {}, as the agent's job {}", job->label,
              format_duration(result.outcome.wall_ns), result.outcome.job_id);
  }
  const std::scoped_lock lock(mutex_);
  ++ended_[job->facts.kind][outcome];
  line_.remove(job);
  job->result = std::move(result);
  job->claimed_at = monotonic_ns();
  job->changed.notify_all();
}

std::optional<JobResult> Jobs::await(const std::string& id, const std::stop_token& give_up,
                                     Nanoseconds patience) {
  std::unique_lock lock(mutex_);
  const auto found = jobs_.find(id);
  if (found == jobs_.end() || found->second->dropped) {
    throw Error(Code::not_found,
                std::format("There is no job \"{}\". A job is forgotten when the gateway restarts, "
                            "or when nobody has awaited it for {}.",
                            printable(id, 80), write_time(options_.unclaimed_timeout)));
  }
  const JobPointer job = found->second;
  const auto has_ended = [&] { return job->result.has_value(); };
  ++job->waiters;
  if (patience == kNever) {
    job->changed.wait(lock, give_up, has_ended);
  } else {
    job->changed.wait_for(lock, give_up, std::chrono::nanoseconds(patience), has_ended);
  }
  --job->waiters;
  job->claimed_at = monotonic_ns();
  return job->result;
}

bool Jobs::cancel(const std::string& id, const std::string& why) {
  const std::scoped_lock lock(mutex_);
  const auto found = jobs_.find(id);
  if (found == jobs_.end() || found->second->result) return false;
  found->second->end({Code::cancelled, why});
  return true;
}

void Jobs::drop(const std::string& id) {
  const std::scoped_lock lock(mutex_);
  const auto found = jobs_.find(id);
  if (found == jobs_.end()) return;
  Job& job = *found->second;
  job.end({Code::cancelled, "Its call has ended."});
  job.dropped = true;
  if (job.result || job.facts.stage == Stage::arriving) jobs_.erase(found);
}

void Jobs::expire() {
  const std::scoped_lock lock(mutex_);
  const Nanoseconds now = monotonic_ns();
  std::vector<Job*> results;
  for (const auto& [id, job] : jobs_) {
    if (job->facts.stage == Stage::arriving) continue;
    if (job->waiters == 0 && now - job->claimed_at > options_.unclaimed_timeout) {
      job->end({Code::cancelled,
                "Nobody awaited it for " + write_time(options_.unclaimed_timeout) + "."});
      job->dropped = true;
    }
    if (job->result) results.push_back(job.get());
  }
  std::ranges::sort(results, std::greater(), &Job::claimed_at);
  for (std::size_t i = limits::kKeptResults; i < results.size(); ++i) results[i]->dropped = true;
  std::erase_if(jobs_,
                [](const auto& each) { return each.second->dropped && each.second->result; });
}

bool Jobs::has_open(Kind post) const {
  const std::scoped_lock lock(mutex_);
  return load(post, Stage::arriving).jobs != 0;
}

bool Jobs::has_room_for_a_seal() const {
  const std::scoped_lock lock(mutex_);
  return has_room(Kind::porep, limits::kBytesPerJob);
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
