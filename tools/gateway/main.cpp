// sealant-gateway: Curio's gRPC requests become vanilla jobs of the agent.
#include <malloc.h>
#include <sys/resource.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>

#include "io/base/text.h"
#include "tools/gateway/listener.h"
#include "tools/gateway/log.h"
#include "tools/gateway/service.h"

namespace sealant::gateway {
namespace {

constexpr int kTickMs = 100;
constexpr unsigned kExitSeconds = 10;

/// Blocks the signals that stop the gateway, for the threads to come as well.
sigset_t block_stop_signals() {
  sigset_t signals;
  ::sigemptyset(&signals);
  for (const int number : {SIGINT, SIGTERM}) ::sigaddset(&signals, number);
  ::pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  return signals;
}

bool take_signal(const sigset_t& signals) {
  const timespec no_wait{};
  return ::sigtimedwait(&signals, nullptr, &no_wait) > 0;
}

/// A job takes two descriptors, and a connection one.
void raise_descriptor_limit() {
  rlimit limit{};
  if (::getrlimit(RLIMIT_NOFILE, &limit) != 0) return;
  limit.rlim_cur = limit.rlim_max;
  ::setrlimit(RLIMIT_NOFILE, &limit);
}

void run(const Options& options) {
  const sigset_t signals = block_stop_signals();
  std::signal(SIGPIPE, SIG_IGN);
  raise_descriptor_limit();
  Listener listener(options);
  Jobs jobs(options);
  Service service(options, jobs);
  for (const std::string& address : listener.addresses()) log::info("listening at " + address);

  Nanoseconds trimmed_at = 0;
  const auto turn = [&] {
    listener.accept(kTickMs, [&](Fd connection) { service.serve(std::move(connection)); });
    jobs.expire();
    if (monotonic_ns() - trimmed_at < 10 * kSecond) return;
    // Requests arrive in small pieces, whose memory malloc would keep.
    ::malloc_trim(0);
    trimmed_at = monotonic_ns();
  };
  while (!take_signal(signals)) turn();

  // Curio sends a seal again, but never a WinningPoSt. So PoSts are served up to the last moment.
  log::info("stopping as soon as no PoSt is open");
  jobs.stop(false);
  const Nanoseconds stopped_at = monotonic_ns();
  while (!jobs.census().open.empty() && monotonic_ns() - stopped_at < options.stop_timeout &&
         !take_signal(signals)) {
    turn();
  }
  // Neither a PreloadSRS call nor a stalled reader of the log may hold up the end.
  ::alarm(kExitSeconds);
  jobs.stop(true);
  while (!jobs.census().open.empty()) turn();
}

}  // namespace
}  // namespace sealant::gateway

int main(int argc, char** argv) {
  using namespace sealant;
  try {
    if (const auto options = gateway::parse_options(argc, argv)) {
      gateway::run(*options);
      gateway::log::finish();
    }
    return 0;
  } catch (const Error& error) {
    std::fprintf(stderr, "sealant-gateway: %s [%s]\n", printable(error.what()).c_str(),
                 std::string(name(error.code())).c_str());
    return error.code() == Code::bad_argument ? 2 : 1;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "sealant-gateway: %s\n", printable(error.what()).c_str());
    return 1;
  }
}
