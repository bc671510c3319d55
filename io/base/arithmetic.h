#pragma once

#include <algorithm>
#include <cstdint>

namespace sealant {

/// A subtraction that stops at zero.
constexpr std::uint64_t less(std::uint64_t from, std::uint64_t amount) {
  return from - std::min(from, amount);
}

}  // namespace sealant
