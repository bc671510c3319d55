// Text for people: sizes, times, and other people's strings made harmless.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

namespace sealant {

/// One line of valid UTF-8 that cannot move a cursor or reorder its neighbours: control and
/// direction characters and stray bytes become `\n`, `\x1b` or `\u202e`. Text past `max_bytes` is
/// cut and ends in "...". Applying it twice changes nothing.
std::string printable(std::string_view text, std::size_t max_bytes = 1024);

/// "512 B", "1.5 GiB".
std::string format_bytes(std::uint64_t bytes);

/// "850 us", "12.3 ms", "4.20 s", "3m 05s", "2h 10m", "3d 04h".
std::string format_duration(std::uint64_t duration_ns);

/// Lower case, two digits a byte.
std::string to_hex(const void* bytes, std::size_t size);

}  // namespace sealant
