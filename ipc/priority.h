// The classes of work.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

namespace sealant::ipc {

/// A greater value is more urgent. `infer` leaves the choice to the agent.
enum class Priority : std::uint8_t { infer = 0, bulk = 1, window_post = 2, winning_post = 3 };

inline constexpr std::array<std::string_view, 4> kPriorityNames = {"infer", "bulk", "window_post",
                                                                   "winning_post"};

inline std::string_view name(Priority priority) {
  return kPriorityNames.at(static_cast<std::size_t>(priority));
}

/// Reads a name in either case, with or without its `_` or a `-`. "auto" is `infer`.
std::optional<Priority> parse_priority(std::string_view text);

}  // namespace sealant::ipc
