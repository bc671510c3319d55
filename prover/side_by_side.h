// A few different tasks at once.
#pragma once

#include <functional>
#include <initializer_list>

#include "prover/parallel.h"

namespace sealant::prover {

/// As parallel_for. The caller's thread starts on the first, so put the longest there.
inline void side_by_side(std::initializer_list<std::function<void()>> tasks) {
  parallel_for(tasks.size(), [&](std::size_t i) { std::data(tasks)[i](); });
}

}  // namespace sealant::prover
