// Sizes and times as people write them.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace sealant {

inline constexpr std::uint64_t kKiB = 1024;
inline constexpr std::uint64_t kMiB = 1024 * kKiB;
inline constexpr std::uint64_t kGiB = 1024 * kMiB;

using Nanoseconds = std::uint64_t;
inline constexpr Nanoseconds kMillisecond = 1'000'000;
inline constexpr Nanoseconds kSecond = 1000 * kMillisecond;
inline constexpr Nanoseconds kNever = ~Nanoseconds{0};

/// "16GiB", "1.5 g", "10GB" (decimal), or a count of bytes. Throws bad_argument.
std::uint64_t parse_size(std::string_view words);
/// "500ms", "30 s", "10min", "2h". Throws bad_argument.
Nanoseconds parse_time(std::string_view words);

/// Exact: the parsers give back the same value.
std::string write_size(std::uint64_t bytes);
std::string write_time(Nanoseconds time);

std::string_view trimmed(std::string_view words);
std::string lower_case(std::string_view words);

}  // namespace sealant
