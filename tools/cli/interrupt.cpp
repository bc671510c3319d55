#include "tools/cli/interrupt.h"

#include <atomic>
#include <csignal>
#include <cstdio>

#include "io/base/error.h"

namespace sealant::cli {
namespace {

std::atomic<int> deferred_signal = 0;

void end_by(int number) {
  std::signal(number, SIG_DFL);
  std::raise(number);
}

void on_signal(int number) {
  if (deferred_signal.exchange(number) != 0 && number != SIGPIPE) end_by(number);
}

}  // namespace

void defer_interrupts() {
  for (const int number : {SIGINT, SIGTERM, SIGHUP, SIGPIPE}) {
    // As under nohup, a signal that was ignored stays so.
    if (std::signal(number, on_signal) == SIG_IGN) std::signal(number, SIG_IGN);
  }
}

bool interrupted() { return deferred_signal != 0; }

void throw_if_interrupted() {
  if (interrupted()) throw Error(Code::cancelled, "Interrupted.");
}

void deliver_interrupt() {
  if (!interrupted()) return;
  std::fflush(stdout);
  end_by(deferred_signal);
}

}  // namespace sealant::cli
