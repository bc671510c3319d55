// sealantd from start to exit.
#pragma once

#include <functional>
#include <memory>
#include <string>

#include "agent/policy/health.h"
#include "agent/policy/preparing_turns.h"
#include "agent/policy/stopwatch.h"
#include "ipc/priority.h"
#include "prover/filecoin/vanilla/challenges.h"
#include "prover/platform.h"

namespace sealant::agent {

/// The exit status that asks for a restart: a device is lost to this process.
inline constexpr int kExitRestart = 75;

/// Where a test program puts its faults. No setting reaches these.
struct Seams {
  /// Puts a faulty machine around the real one.
  std::function<std::unique_ptr<prover::Platform>(std::unique_ptr<prover::Platform>)> platform;
  /// See Context::before.
  std::function<void(Stage, ipc::Priority)> before;
  filecoin::ChallengeRule challenges = filecoin::porep_challenges;
  /// Holds the /sys that lists the cards, and the /proc that names the boot.
  std::string root;
  Nanoseconds first_rest = Rest::kFirst;  ///< Of a faulty device.
  PreparingRules preparing;
};

/// Returns 0 after a clean stop, 2 for an unusable call or setting, and 1 for any other failure.
int run_daemon(int argc, const char* const* argv, const Seams& seams = {});

}  // namespace sealant::agent
