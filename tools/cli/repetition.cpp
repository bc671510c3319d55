#include "tools/cli/repetition.h"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cmath>
#include <random>
#include <thread>

#include "ipc/runtime_dir.h"
#include "ipc/witness/scalar.h"
#include "tools/cli/agent_link.h"
#include "tools/cli/interrupt.h"
#include "tools/cli/output.h"

namespace sealant::cli {
namespace {

constexpr std::uint32_t kMaxCount = 1'000'000;
constexpr std::uint32_t kMaxConcurrency = 1024;

void check_range(const char* flag, std::uint32_t value, std::uint32_t least, std::uint32_t most) {
  if (value >= least && value <= most) return;
  throw Error(Code::bad_argument, std::string(flag) + " must be from " + std::to_string(least) +
                                      " to " + std::to_string(most) + ".");
}

class Runner {
 public:
  Runner(const Repetition& args, ipc::ClientOptions client, const ProveOnce& prove)
      : args_(args),
        longest_pause_(parse_duration("--pause", args.pause)),
        client_(std::move(client)),
        prove_(prove),
        progress_("Proving", Progress::Unit::items) {
    client_.runtime_dir = ipc::find_runtime_dir(client_.runtime_dir);
  }

  Run run() {
    run_.jobs.resize(args_.count);
    start_ns_ = monotonic_ns();
    {
      std::vector<std::jthread> threads(std::min(args_.concurrency, args_.count));
      for (std::jthread& thread : threads) thread = std::jthread([this] { work(); });
    }
    if (failure_) std::rethrow_exception(failure_);
    run_.wall_ns = monotonic_ns() - start_ns_;
    run_.concurrency = args_.concurrency;
    if (args_.count > 1) run_.agent = try_read_queue(client_.runtime_dir);
    return std::move(run_);
  }

 private:
  void work() {
    try {
      ipc::Client client(client_);
      for (std::uint32_t i = next_++; i < args_.count; i = next_++) {
        pause_before(i);
        run_.jobs[i].start_ns = monotonic_ns() - start_ns_;
        run_.jobs[i].outcome = prove(client);
      }
    } catch (...) {
      if (!failed_.exchange(true)) failure_ = std::current_exception();
    }
  }

  ipc::Outcome prove(ipc::Client& client) {
    std::size_t counted = 0;
    return prove_(client, [&](const ipc::JobProgress& now) {
      check_stop();
      proved_ += now.proved - std::exchange(counted, now.proved);
      progress_.update(proved_, std::uint64_t{args_.count} * now.partitions,
                       args_.concurrency == 1 ? now.waits_for : "");
    });
  }

  void pause_before(std::uint32_t job) const {
    if (longest_pause_ == 0) return;
    std::seed_seq seeds{args_.seed, args_.seed >> 32, std::uint64_t{job}};
    std::mt19937_64 random(seeds);
    using Clock = std::chrono::steady_clock;
    const auto end =
        Clock::now() + std::chrono::nanoseconds(std::llround(std::uniform_real_distribution(
                           0.0, static_cast<double>(longest_pause_))(random)));
    for (; Clock::now() < end; check_stop()) {
      std::this_thread::sleep_until(std::min(end, Clock::now() + std::chrono::milliseconds(100)));
    }
  }

  void check_stop() const {
    throw_if_interrupted();
    if (failed_) throw Error(Code::cancelled, "Another job failed.");
  }

  const Repetition& args_;
  const Nanoseconds longest_pause_;
  ipc::ClientOptions client_;
  const ProveOnce& prove_;
  Progress progress_;
  Run run_;
  std::uint64_t start_ns_ = 0;
  std::atomic<std::uint32_t> next_ = 0;
  std::atomic<std::uint64_t> proved_ = 0;
  std::atomic<bool> failed_ = false;
  std::exception_ptr failure_;
};

}  // namespace

void Repetition::check() const {
  check_range("--count", count, 1, kMaxCount);
  check_range("--concurrency", concurrency, 1, kMaxConcurrency);
}

Nanoseconds parse_duration(const char* flag, const std::string& given) {
  const std::string text(trimmed(given));
  if (text.empty()) return 0;
  try {
    return parse_time(text.find_first_not_of("0123456789.eE+-") == std::string::npos ? text + "s"
                                                                                     : text);
  } catch (const Error&) {
    throw Error(Code::bad_argument, std::string(flag) +
                                        " takes a time such as 30s or 10min, not \"" +
                                        printable(given, 80) + "\".");
  }
}

std::optional<witness::Scalar> parse_blinding(const char* flag, const std::string& text) {
  if (text.empty()) return std::nullopt;
  if (auto value = witness::parse_scalar(text)) return value;
  throw Error(Code::bad_argument, std::string(flag) +
                                      " takes a decimal or 0x hex number below the "
                                      "field's modulus.");
}

Run repeat_job(const Repetition& repetition, const ipc::ClientOptions& client,
               const ProveOnce& prove) {
  defer_interrupts();
  return Runner(repetition, client, prove).run();
}

}  // namespace sealant::cli
