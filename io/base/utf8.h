// Reading UTF-8 that may be damaged.
#pragma once

#include <array>
#include <cstddef>
#include <string_view>

namespace sealant {

struct Character {
  char32_t value;
  std::size_t bytes;
  bool valid;  ///< If not, `value` is the one stray byte.
};

/// `text` is not empty.
inline Character first_character(std::string_view text) {
  const char32_t lead = static_cast<unsigned char>(text[0]);
  if (lead < 0x80) return {lead, 1, true};
  const Character stray{lead, 1, false};
  if (lead < 0xc2 || lead > 0xf4) return stray;
  const std::size_t bytes = lead < 0xe0 ? 2 : lead < 0xf0 ? 3 : 4;
  if (text.size() < bytes) return stray;
  char32_t value = lead & (0x7fU >> bytes);
  for (std::size_t i = 1; i < bytes; ++i) {
    const char32_t next = static_cast<unsigned char>(text[i]);
    if ((next & 0xc0) != 0x80) return stray;
    value = (value << 6) | (next & 0x3f);
  }
  constexpr std::array<char32_t, 5> kLeast = {0, 0, 0x80, 0x800, 0x10000};
  const bool surrogate = value >= 0xd800 && value <= 0xdfff;
  if (value < kLeast[bytes] || value > 0x10ffff || surrogate) return stray;
  return {value, bytes, true};
}

/// Control characters, line separators, and those that change the direction of text.
constexpr bool is_control(char32_t c) {
  return c < 0x20 || (c >= 0x7f && c <= 0x9f) || c == 0x61c || c == 0x200e || c == 0x200f ||
         (c >= 0x2028 && c <= 0x202e) || (c >= 0x2066 && c <= 0x2069);
}

}  // namespace sealant
