#include "io/base/units.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>
#include <cmath>
#include <format>
#include <span>

#include "io/base/error.h"

namespace sealant {
namespace {

struct Unit {
  std::string_view name;
  std::uint64_t scale;
};

// The first unit that divides a value is the one it is written in.
constexpr auto kSizeUnits = std::to_array<Unit>({
    {"TiB", 1024 * kGiB},
    {"GiB", kGiB},
    {"MiB", kMiB},
    {"KiB", kKiB},
    {"B", 1},
    {"T", 1024 * kGiB},
    {"G", kGiB},
    {"M", kMiB},
    {"K", kKiB},
    {"TB", 1'000'000'000'000},
    {"GB", 1'000'000'000},
    {"MB", 1'000'000},
    {"kB", 1000},
});
constexpr auto kTimeUnits = std::to_array<Unit>({
    {"h", 3600 * kSecond},
    {"min", 60 * kSecond},
    {"s", kSecond},
    {"ms", kMillisecond},
    {"us", 1000},
    {"ns", 1},
    {"m", 60 * kSecond},
    {"sec", kSecond},
});

/// A number with no unit counts as itself if it is zero or at least `least_bare`.
std::uint64_t parse(std::string_view words, std::span<const Unit> units, double least_bare,
                    std::string_view example) {
  const auto refuse = [&](std::string_view cause) {
    return Error(Code::bad_argument,
                 std::format("\"{}\" {}: write it like {}", words, cause, example));
  };
  const std::string_view all = trimmed(words);
  double number = 0;
  const auto [rest, failure] = std::from_chars(all.data(), all.data() + all.size(), number);
  if (failure != std::errc{} || !std::isfinite(number) || number < 0) {
    throw refuse("does not start with a number of zero or more");
  }
  const std::string suffix = lower_case(trimmed(all.substr(rest - all.data())));
  if (suffix.starts_with(',')) throw refuse("has a comma, which could mean two things");
  if (suffix.empty() && number != 0 && number < least_bare) throw refuse("has no unit");

  const auto unit = std::ranges::find(units, suffix, [](Unit u) { return lower_case(u.name); });
  if (!suffix.empty() && unit == units.end()) throw refuse("has an unknown unit");
  const double value = number * static_cast<double>(suffix.empty() ? 1 : unit->scale);
  if (value > 0x1p60) throw refuse("is too large");
  return static_cast<std::uint64_t>(std::llround(value));
}

std::string write(std::uint64_t value, std::span<const Unit> units) {
  if (value == 0) return "0";
  const auto unit = std::ranges::find_if(units, [&](Unit u) { return value % u.scale == 0; });
  return std::format("{}{}", value / unit->scale, unit->name);
}

}  // namespace

std::uint64_t parse_size(std::string_view words) {
  return parse(words, kSizeUnits, 64 * kKiB, "640MiB or 1.5GiB");
}

Nanoseconds parse_time(std::string_view words) {
  // "1m30s" is a sum: each number after a unit starts a new term.
  Nanoseconds sum = 0;
  do {
    const std::size_t unit = words.find_first_of("hHmMsS");
    const std::size_t end = std::min(words.find_first_of("0123456789", unit), words.size());
    sum += parse(words.substr(0, end), kTimeUnits, HUGE_VAL, "500ms, 30s or 1m30s");
    if (sum > Nanoseconds{1} << 60) throw Error(Code::bad_argument, "the time is too long");
    words.remove_prefix(end);
  } while (!words.empty());
  return sum;
}

std::string write_size(std::uint64_t bytes) { return write(bytes, kSizeUnits); }
std::string write_time(Nanoseconds time) { return write(time, kTimeUnits); }

std::string_view trimmed(std::string_view words) {
  constexpr std::string_view kBlank = " \t\r\n";
  const std::size_t first = words.find_first_not_of(kBlank);
  if (first == std::string_view::npos) return {};
  return words.substr(first, words.find_last_not_of(kBlank) + 1 - first);
}

std::string lower_case(std::string_view words) {
  std::string lower(words);
  for (char& c : lower) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return lower;
}

}  // namespace sealant
