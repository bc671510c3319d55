// The bytes of the queue file: a header, then two slots that take turns holding the snapshot as
// JSON. The agent fills the older slot and only then points the header at it, so a kill at any
// instruction leaves one whole snapshot. A checksum tells a reader, or a `cp`, that was overtaken.
// Read it with pread: a mapping would raise SIGBUS on a file that is cut short under it.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string_view>

namespace sealant::ipc::queue {

inline constexpr std::array<char, 8> kMagic = {'S', 'E', 'A', 'L', 'Q', 'U', 'E', 'U'};
inline constexpr std::uint32_t kVersion = 1;
inline constexpr std::uint32_t kSlotBytes = 2U << 20;
inline constexpr std::uint32_t kMaxSlotBytes = 16U << 20;
inline constexpr std::uint64_t kHungAfterNs = 5'000'000'000;

struct Header {
  std::array<char, 8> magic;
  std::uint32_t version;
  std::uint32_t slot_bytes;
  std::uint64_t generation;  ///< Slot `generation % 2` is the newer.
  std::uint64_t heartbeat_at_ns;
  std::uint64_t stopped;  ///< The exit marker: one after a clean end.
  std::array<std::uint64_t, 3> padding;
};
static_assert(sizeof(Header) == 64);

/// The text follows it.
struct SlotHeader {
  std::uint64_t text_bytes;
  std::uint64_t checksum;
};

constexpr std::uint64_t slot_offset(std::uint64_t generation, std::uint64_t slot_bytes) {
  return sizeof(Header) + (generation % 2 * slot_bytes);
}

constexpr std::uint64_t file_bytes(std::uint64_t slot_bytes) {
  return sizeof(Header) + (2 * slot_bytes);
}

/// Mixes in the length, then each 8 bytes; the last are padded with zeros.
inline std::uint64_t checksum(std::string_view text) {
  std::uint64_t sum = ~text.size();
  for (std::size_t at = 0; at < text.size(); at += 8) {
    std::array<char, 8> bytes{};
    text.copy(bytes.data(), bytes.size(), at);
    std::uint64_t word = 0;
    std::memcpy(&word, bytes.data(), sizeof word);
    sum = (sum ^ word) * 0x9e3779b97f4a7c15;
    sum ^= sum >> 32;
  }
  return sum;
}

}  // namespace sealant::ipc::queue
