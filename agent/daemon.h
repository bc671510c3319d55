// sealantd from start to exit.
#pragma once

#include <functional>
#include <memory>

#include "prover/platform.h"

namespace sealant::agent {

/// The exit status that asks for a restart: a device is lost to this process.
inline constexpr int kExitRestart = 75;

/// Lets a test program put a faulty machine around the real one. No setting reaches it.
using PlatformWrapper =
    std::function<std::unique_ptr<prover::Platform>(std::unique_ptr<prover::Platform>)>;

/// Returns 0 after a clean stop, 2 for an unusable call or setting, and 1 for any other failure.
int run_daemon(int argc, const char* const* argv, const PlatformWrapper& wrap = {});

}  // namespace sealant::agent
