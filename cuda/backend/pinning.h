// The driver pins memory under a lock that holds up the launches of the whole process. While a pool
// grows, a WinningPoSt would wait behind dozens of pins.
#pragma once

#include <span>

#include "prover/platform.h"

namespace sealant::cuda {

/// As pin_memory, but few at a time, and after urgent work.
prover::Pin pin_in_turn(std::span<std::byte> memory);

/// Holds new pins back while it lives. That is for a moment at most, as the work may need one.
class PinningPause {
 public:
  PinningPause();
  PinningPause(const PinningPause&) = delete;
  PinningPause& operator=(const PinningPause&) = delete;
  ~PinningPause();
};

}  // namespace sealant::cuda
