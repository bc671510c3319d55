// `sealant prove`: one job from witness files, or many for a measurement.
#include <algorithm>
#include <atomic>
#include <chrono>
#include <cmath>
#include <memory>
#include <random>
#include <thread>

#include "ipc/client/client.h"
#include "ipc/runtime_dir.h"
#include "ipc/witness/file.h"
#include "ipc/witness/scalar.h"
#include "tools/cli/agent_link.h"
#include "tools/cli/commands.h"
#include "tools/cli/interrupt.h"
#include "tools/cli/prove_report.h"

namespace sealant::cli {
namespace {

constexpr std::uint32_t kMaxCount = 1'000'000;
constexpr std::uint32_t kMaxConcurrency = 1024;
constexpr double kMaxSeconds = 1e9;

struct Arguments {
  std::string params;
  std::vector<std::string> witnesses;
  std::string output;
  std::string priority;
  double deadline_s = 0;
  std::uint32_t count = 1;
  std::uint32_t concurrency = 1;
  double pause_s = 0;
  std::uint64_t seed = 1;
  std::uint32_t threads = 0;
  std::string r;
  std::string s;
  std::string name = "sealant-prove";
};

void check_range(const char* flag, double value, std::uint32_t least, double most) {
  if (value >= least && value <= most) return;
  throw Error(Code::bad_argument, std::string(flag) + " must be from " + std::to_string(least) +
                                      " to " + std::to_string(std::uint64_t(most)) + ".");
}

std::optional<witness::Scalar> blinding(const char* flag, const std::string& text) {
  if (text.empty()) return std::nullopt;
  if (auto value = witness::parse_scalar(text)) return value;
  throw Error(Code::bad_argument, std::string(flag) +
                                      " takes a decimal or 0x hex number below the "
                                      "field's modulus.");
}

ipc::Priority priority(const std::string& text) {
  if (const auto known = ipc::parse_priority(text.empty() ? "infer" : text)) return *known;
  throw Error(Code::bad_argument, "--priority takes bulk, window_post or winning_post, not \"" +
                                      printable(text, 80) + "\".");
}

/// Runs the jobs on `concurrency` connections. The first failure stops them all.
class Runner {
 public:
  Runner(const Arguments& args, const Globals& globals, ipc::Job job)
      : args_(args),
        runtime_dir_(ipc::find_runtime_dir(globals.runtime_dir)),
        job_(std::move(job)),
        progress_("Proving", Progress::Unit::items) {}

  Run run() {
    run_.jobs.resize(args_.count);
    start_ns_ = ipc::monotonic_ns();
    {
      std::vector<std::jthread> threads(std::min(args_.concurrency, args_.count));
      for (std::jthread& thread : threads) thread = std::jthread([this] { work(); });
    }
    if (failure_) std::rethrow_exception(failure_);
    run_.wall_ns = ipc::monotonic_ns() - start_ns_;
    run_.concurrency = args_.concurrency;
    if (args_.count > 1) run_.agent = try_read_queue(runtime_dir_);
    return std::move(run_);
  }

 private:
  void work() {
    try {
      ipc::Client client(
          {.runtime_dir = runtime_dir_, .name = args_.name, .threads = args_.threads});
      for (std::uint32_t i = next_++; i < args_.count; i = next_++) {
        pause_before(i);
        run_.jobs[i].start_ns = ipc::monotonic_ns() - start_ns_;
        run_.jobs[i].outcome = prove(client);
      }
    } catch (...) {
      if (!failed_.exchange(true)) failure_ = std::current_exception();
    }
  }

  ipc::Outcome prove(ipc::Client& client) {
    std::size_t counted = 0;
    return client.prove(job_, [&](const ipc::JobProgress& now) {
      check_stop();
      proved_ += now.proved - std::exchange(counted, now.proved);
      progress_.update(proved_, std::uint64_t{args_.count} * job_.partitions.size(),
                       args_.concurrency == 1 ? now.waits_for : "");
    });
  }

  void pause_before(std::uint32_t job) const {
    if (args_.pause_s == 0) return;
    std::seed_seq seeds{args_.seed, args_.seed >> 32, std::uint64_t{job}};
    std::mt19937_64 random(seeds);
    using Clock = std::chrono::steady_clock;
    const auto end =
        Clock::now() + std::chrono::duration_cast<Clock::duration>(std::chrono::duration<double>(
                           std::uniform_real_distribution(0.0, args_.pause_s)(random)));
    for (; Clock::now() < end; check_stop()) {
      std::this_thread::sleep_until(std::min(end, Clock::now() + std::chrono::milliseconds(100)));
    }
  }

  void check_stop() const {
    throw_if_interrupted();
    if (failed_) throw Error(Code::cancelled, "Another job failed.");
  }

  const Arguments& args_;
  const std::string runtime_dir_;
  const ipc::Job job_;
  Progress progress_;
  Run run_;
  std::uint64_t start_ns_ = 0;
  std::atomic<std::uint32_t> next_ = 0;
  std::atomic<std::uint64_t> proved_ = 0;
  std::atomic<bool> failed_ = false;
  std::exception_ptr failure_;
};

Exit prove(const Arguments& args, const Globals& globals) {
  check_range("--count", args.count, 1, kMaxCount);
  check_range("--concurrency", args.concurrency, 1, kMaxConcurrency);
  check_range("--deadline", args.deadline_s, 0, kMaxSeconds);
  check_range("--pause", args.pause_s, 0, kMaxSeconds);
  ipc::Job job{.srs = srs_argument(args.params),
               .priority = priority(args.priority),
               .deadline_ms = static_cast<std::uint64_t>(std::ceil(args.deadline_s * 1e3))};
  const std::vector<witness::File> files(args.witnesses.begin(), args.witnesses.end());
  for (const witness::File& file : files) {
    job.partitions.push_back({&file.view(), blinding("-r", args.r), blinding("-s", args.s)});
  }
  defer_interrupts();
  const Run run = Runner(args, globals, std::move(job)).run();
  // Printed first, so that a path which cannot be written does not cost the proofs.
  (globals.json ? print_run_json : print_run)(run);
  if (!args.output.empty()) {
    std::string bytes;
    for (const ipc::Proof& proof : run.jobs.back().outcome.proofs) {
      bytes.append(proof.compressed.begin(), proof.compressed.end());
    }
    save(args.output, bytes);
  }
  return Exit::yes;
}

}  // namespace

Command prove_command() {
  auto args = std::make_shared<Arguments>();
  return {
      .name = "prove",
      .summary = "Have the agent prove witness files",
      .description =
          "The files are the partitions of one job. It prints each verified proof in hex, and "
          "where "
          "the time went. With --count it repeats the job, and reports throughput, percentiles "
          "and peak memory; the JSON also has each job's latency and proofs.",
      .options =
          {{"witness,--witness", "WITNESS", "One partition's witness file", &args->witnesses,
            kRequired},
           {"--params", "FILE", "A .params file, or a file name in the agent's params folder",
            &args->params, kRequired},
           {"-o,--output", "FILE", "Write the proofs here, 192 bytes each", &args->output},
           {"--priority", "CLASS",
            "bulk, window_post or winning_post (default: SEALANT_PRIORITY, else by the SRS)",
            &args->priority},
           {"--deadline", "SECONDS", "When the proofs are due, from the job's start",
            &args->deadline_s},
           {"--count", "N", "Jobs to run", &args->count},
           {"--concurrency", "K", "Jobs to keep open at once", &args->concurrency},
           {"--pause", "SECONDS", "Before each job, wait a random time up to this", &args->pause_s},
           {"--seed", "N", "Decides the pauses", &args->seed},
           {"--threads", "N", "Threads that write a witness (default: one a core)", &args->threads},
           {"-r,--r", "NUMBER", "A fixed r, to compare proofs; it gives up zero knowledge",
            &args->r},
           {"-s,--s", "NUMBER", "A fixed s, likewise", &args->s},
           {"--name", "TEXT", "The client's name in the queue", &args->name}},
      .examples = {"sealant prove --params porep.params -o proof.bin porep-0.witness",
                   "sealant prove --params post.params --count 100 --concurrency 4 post-0.witness"},
      .run = [args](const Globals& globals) { return prove(*args, globals); }};
}

}  // namespace sealant::cli
