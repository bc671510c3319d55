#include "agent/daemon.h"

#include <sys/signalfd.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstdio>
#include <exception>
#include <filesystem>
#include <future>

#include "agent/format.h"
#include "agent/runtime_folder.h"
#include "agent/service.h"
#include "agent/startup.h"
#include "agent/system/host.h"
#include "agent/system/systemd.h"
#include "io/base/arithmetic.h"
#include "io/base/text.h"
#include "io/base/version/version.h"
#include "io/service/log.h"
#include "ipc/metrics/metrics.h"
#include "ipc/runtime_dir.h"

namespace sealant::agent {
namespace {

constexpr Nanoseconds kTick = 200 * kMillisecond;
constexpr Nanoseconds kPoll = 5 * kMillisecond;
/// The queue file is written at most this often, and in at most a twentieth of the loop's time.
constexpr Nanoseconds kPublishInterval = 10 * kMillisecond;
constexpr int kPublishShare = 20;

/// Blocks the signals first, so that every later thread has them blocked too.
Fd open_signals() {
  std::signal(SIGPIPE, SIG_IGN);
  sigset_t signals;
  sigemptyset(&signals);
  for (const int number : {SIGTERM, SIGINT, SIGHUP}) sigaddset(&signals, number);
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  Fd fd(signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK));
  if (!fd) throw system_error("cannot receive signals");
  return fd;
}

class Daemon {
 public:
  Daemon(CommandLine command_line, Config config, const Seams& seams);
  void serve();

 private:
  void start(const Seams& seams);
  void while_beating(const Action& work);
  void on_signal();
  void reload_config();
  void tick(Nanoseconds elapsed);
  void publish();
  void tell_systemd();
  [[nodiscard]] bool should_stop();

  CommandLine command_line_;
  Fd signals_ = open_signals();
  Context context_;
  std::optional<RuntimeFolder> folder_;
  std::optional<ipc::metrics::Endpoint> metrics_;
  std::optional<Service> service_;
  Nanoseconds stop_at_ = kNever;
  Nanoseconds next_publish_ = 0;
  bool folder_broken_ = false;
  std::string status_line_;
};

Daemon::Daemon(CommandLine command_line, Config config, const Seams& seams)
    : command_line_(std::move(command_line)), context_{std::move(config)} {
  ipc::queue::Snapshot& status = context_.status;
  if (seams.before) context_.before = seams.before;
  context_.challenges = seams.challenges;
  context_.root = seams.root;
  context_.first_rest = seams.first_rest;
  context_.preparing = seams.preparing;
  status.version = version::line();
  status.pid = getpid();
  status.started_at_ns = status.taken_at_ns = monotonic_ns();
  folder_.emplace(context_.config, status);
  log::info("sealantd {} starts in {}", status.version, folder_->path());
  context_.state_dir =
      context_.config.state_dir.empty() ? folder_->path() : context_.config.state_dir;
  std::error_code ignored;  // What cannot be written there says so itself.
  std::filesystem::create_directories(context_.state_dir, ignored);

  const MaybeError failure = attempt([&] { while_beating([&] { start(seams); }); });
  if (!failure) return;
  // So that `sealant status` can say why the agent is not there.
  status.start_failed = true;
  status.record(
      ipc::queue::Problem{monotonic_ns(), 0, std::string(name(failure->code())), failure->what()});
  folder_->queue().publish(status);
  folder_->queue().mark_stopped();
  throw Error(*failure);
}

void Daemon::start(const Seams& seams) {
  if (const std::string& address = context_.config.metrics_listen; !address.empty()) {
    metrics_.emplace(address, ipc::queue_path(folder_->path()));
    log::info("metrics are on port {}", metrics_->port());
  }
  StartPlan plan = plan_start(context_.config, read_host_facts(), seams.root);
  context_.host = plan.host;
  context_.descriptors = plan.descriptors;
  if (!plan.cpu_reason.empty()) context_.note_fallback("cpu", plan.cpu_reason);
  context_.devices = plan.devices.get();
  context_.platform = std::move(plan.devices);
  if (seams.platform) context_.platform = seams.platform(std::move(context_.platform));
  context_.status.backend = context_.platform->name();
  std::vector<WorkerPlan> working = plan.workers;
  std::erase_if(working, [](const WorkerPlan& worker) { return !worker.problem.empty(); });
  if (const auto node = common_numa_node(working); node && prefer_numa_node(*node)) {
    log::info("host memory comes from NUMA node {}, where the GPUs are", *node);
  }
  service_.emplace(context_, plan.workers);
}

/// Runs `work` on another thread, which has the context to itself, and keeps the heartbeat going.
void Daemon::while_beating(const Action& work) {
  std::future<void> done = std::async(std::launch::async, work);
  while (done.wait_for(std::chrono::nanoseconds(kTick)) != std::future_status::ready) {
    folder_->queue().heartbeat();
    systemd::feed_watchdog();
  }
  done.get();
}

void Daemon::serve() {
  context_.loop.watch(signals_.get(), [this] { on_signal(); });
  service_->apply_config();
  service_->listen(folder_->take_listener());
  Nanoseconds last_tick = monotonic_ns();
  bool changed = true;
  while (true) {
    Nanoseconds now = monotonic_ns();
    if (now >= last_tick + kTick) {
      // A process that was suspended has not seen its devices hang.
      tick(std::min(now - std::exchange(last_tick, now), 2 * kTick));
      changed = true;
    }
    service_->advance();
    if (!context_.status.ready && !service_->preloading()) {
      context_.status.ready = true;
      publish();
      log::info("ready");
      systemd::notify("READY=1");
    }
    if (should_stop()) break;
    if (changed && now >= next_publish_) {
      publish();
      changed = false;
    }

    now = monotonic_ns();
    Nanoseconds wake = last_tick + kTick;
    if (changed) wake = std::min(wake, next_publish_);
    if (service_->polling()) wake = std::min(wake, now + kPoll);
    changed = context_.loop.turn(less(wake, now)) || changed;
  }
  publish();
  while_beating([this] { service_.reset(); });
  folder_->queue().mark_stopped();
  log::info("stopped");
}

bool Daemon::should_stop() {
  if (context_.fatal) {
    log::error("exiting, as only a new process can use the device again");
    publish();
    // A thread may be stuck in the driver, so nothing is unwound. Clients reconnect and resubmit.
    std::_Exit(kExitRestart);
  }
  if (stop_at_ == kNever || (service_->open_jobs() != 0 && monotonic_ns() < stop_at_)) {
    return false;
  }
  service_->fail_all_jobs(Error(Code::draining, "the agent stopped before the job was proved"));
  return true;
}

void Daemon::on_signal() {
  signalfd_siginfo signal{};
  while (read(signals_.get(), &signal, sizeof(signal)) == sizeof(signal)) {
    if (signal.ssi_signo == SIGHUP) {
      reload_config();
    } else if (stop_at_ != kNever) {
      stop_at_ = 0;
    } else {
      stop_at_ = monotonic_ns() + context_.config.drain_timeout;
      service_->begin_stop();
      systemd::notify("STOPPING=1");
      log::info("stopping: {} open jobs get {} to finish, or until a second signal",
                service_->open_jobs(), write_time(context_.config.drain_timeout));
    }
  }
}

void Daemon::reload_config() {
  const bool announced = context_.status.ready && stop_at_ == kNever;
  if (announced) systemd::notify(text("RELOADING=1\nMONOTONIC_USEC={}", monotonic_ns() / 1000));
  const MaybeError failure = attempt([this] {
    // Reading a pipe would make the loop wait for its writer.
    if (std::error_code ignored; std::filesystem::is_other(context_.config.config, ignored)) {
      throw Error(Code::bad_argument, "the config is no regular file, so it is read only once");
    }
    const Config fresh = load_config(command_line_);
    log::configure(fresh.log_level, fresh.log_file);
    for (const std::string& key : reload(context_.config, fresh)) {
      log::warn("{} has changed, which takes effect only after a restart", key);
    }
    context_.reloaded = true;
    service_->apply_config();
    log::info("reloaded the settings");
  });
  if (failure) context_.note_problem("the settings stay as they were", *failure);
  if (announced) systemd::notify("READY=1");
}

void Daemon::tick(Nanoseconds elapsed) {
  service_->tick(elapsed);
  tell_systemd();
  const MaybeError failure = attempt([this] {
    if (!folder_->repair(context_.status)) return;
    log::warn("files in {} were deleted, and have been made again", folder_->path());
  });
  if (Fd listener = folder_->take_listener()) service_->listen(std::move(listener));
  if (failure && !folder_broken_) {
    context_.note_problem("cannot restore " + folder_->path(), *failure);
    // Another agent serves the folder now, and needs the devices.
    if (failure->code() == Code::in_use && stop_at_ == kNever) kill(getpid(), SIGTERM);
  }
  folder_broken_ = failure.has_value();
}

void Daemon::publish() {
  const Nanoseconds start = monotonic_ns();
  service_->describe();
  context_.status.taken_at_ns = start;
  folder_->queue().publish(context_.status);
  next_publish_ =
      start + std::clamp((monotonic_ns() - start) * kPublishShare, kPublishInterval, 2 * kTick);
}

void Daemon::tell_systemd() {
  systemd::feed_watchdog();
  const ipc::queue::Snapshot& status = context_.status;
  std::uint64_t loaded = 0;
  for (const ipc::queue::Srs& srs : status.srs) loaded += srs.loaded_bytes;
  const char* state = status.ready ? "Serving" : "Preloading";
  std::string line = text("STATUS={} on {}: {} jobs open, {} partitions proved, {} of SRS loaded",
                          status.draining ? "Draining" : state, status.backend, status.jobs.size(),
                          status.totals.partitions, format_bytes(loaded));
  if (line == status_line_) return;
  // A preload that makes progress may take as long as it needs.
  if (systemd::try_notify(status.ready ? line : line + "\nEXTEND_TIMEOUT_USEC=120000000")) {
    status_line_ = std::move(line);
  }
}

/// A library's own thread has nobody to throw to when the system refuses it a thread or memory.
[[noreturn]] void exit_with_message() {
  const MaybeError cause = attempt([] {
    if (const std::exception_ptr thrown = std::current_exception()) std::rethrow_exception(thrown);
  });
  log::error(
      "exiting after an error that no job can be given: {}. Check the agent's limits on "
      "processes (`ulimit -u`, TasksMax) and on address space (`ulimit -v`)",
      cause ? cause->what() : "a thread was abandoned");
  std::_Exit(1);
}

}  // namespace

int run_daemon(int argc, const char* const* argv, const Seams& seams) {
  std::set_terminate(exit_with_message);
  const MaybeError failure = attempt([&] {
    const CommandLine line = parse_command_line(argc, argv);
    if (!line.answer.empty()) {
      std::fputs(line.answer.c_str(), stdout);
      return;
    }
    Config config = load_config(line);
    if (line.check_config) {
      std::fputs(check_start(config, seams.root).c_str(), stdout);
      return;
    }
    log::configure(config.log_level, config.log_file);
    Daemon(line, std::move(config), seams).serve();
  });
  if (!failure) return 0;
  const Code code = failure->code();
  log::error("{} [{}]", failure->what(), name(code));
  return code == Code::bad_argument || code == Code::in_use ? 2 : 1;
}

}  // namespace sealant::agent
