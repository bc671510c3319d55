#include "io/base/text.h"

#include <array>
#include <cinttypes>
#include <cstdio>

#include "io/base/utf8.h"

namespace sealant {
namespace {

template <class... Values>
std::string formatted(const char* format, Values... values) {
  std::array<char, 64> text{};
  std::snprintf(text.data(), text.size(), format, values...);
  return text.data();
}

std::string escaped(const Character& character) {
  const auto value = static_cast<unsigned>(character.value);
  if (value == '\n') return "\\n";
  if (value == '\r') return "\\r";
  if (value == '\t') return "\\t";
  return formatted(character.bytes == 1 ? "\\x%02x" : "\\u%04x", value);
}

}  // namespace

std::string printable(std::string_view text, std::size_t max_bytes) {
  constexpr std::string_view kCut = "...";
  std::string out;
  std::size_t cut_at = 0;
  while (!text.empty()) {
    const Character character = first_character(text);
    if (character.valid && !is_control(character.value)) {
      out += text.substr(0, character.bytes);
    } else {
      out += escaped(character);
    }
    if (out.size() > max_bytes) return out.erase(cut_at).append(kCut.substr(0, max_bytes));
    if (out.size() + kCut.size() <= max_bytes) cut_at = out.size();
    text.remove_prefix(character.bytes);
  }
  return out;
}

std::string format_bytes(std::uint64_t bytes) {
  if (bytes < 1024) return std::to_string(bytes) + " B";
  constexpr std::array kUnits = {"KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
  double value = static_cast<double>(bytes) / 1024;
  std::size_t unit = 0;
  for (; value >= 1023.95; ++unit) value /= 1024;
  return formatted("%.1f %s", value, kUnits.at(unit));
}

std::string format_duration(std::uint64_t duration_ns) {
  const double seconds = static_cast<double>(duration_ns) / 1e9;
  if (seconds < 0.9995e-3) return formatted("%.0f us", seconds * 1e6);
  if (seconds < 0.99995) return formatted("%.1f ms", seconds * 1e3);
  if (seconds < 60) return formatted("%.2f s", seconds);
  const std::uint64_t s = duration_ns / 1'000'000'000;
  if (s < 3600) return formatted("%" PRIu64 "m %02" PRIu64 "s", s / 60, s % 60);
  if (s < 86400) return formatted("%" PRIu64 "h %02" PRIu64 "m", s / 3600, s / 60 % 60);
  return formatted("%" PRIu64 "d %02" PRIu64 "h", s / 86400, s / 3600 % 24);
}

std::string to_hex(const void* bytes, std::size_t size) {
  constexpr std::string_view kDigits = "0123456789abcdef";
  std::string out;
  out.reserve(2 * size);
  for (std::size_t i = 0; i < size; ++i) {
    const unsigned byte = static_cast<const unsigned char*>(bytes)[i];
    out += kDigits[byte >> 4];
    out += kDigits[byte & 15];
  }
  return out;
}

}  // namespace sealant
