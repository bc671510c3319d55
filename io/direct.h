// O_DIRECT wants its buffer, offset and length aligned. The sections of a file are not.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <new>

namespace sealant::io {

/// Covers disks with 512-byte and with 4 KiB sectors.
inline constexpr std::size_t kDirectAlignment = 4096;

constexpr std::uint64_t align_down(std::uint64_t n) { return n - (n % kDirectAlignment); }
constexpr std::uint64_t align_up(std::uint64_t n) { return align_down(n + kDirectAlignment - 1); }

struct AlignedDelete {
  void operator()(std::byte* bytes) const {
    ::operator delete(bytes, std::align_val_t{kDirectAlignment});
  }
};
using DirectBuffer = std::unique_ptr<std::byte, AlignedDelete>;

/// Room for the aligned span around any `bytes` bytes of a file.
inline DirectBuffer make_direct_buffer(std::size_t bytes) {
  return DirectBuffer(static_cast<std::byte*>(
      ::operator new(align_up(bytes) + kDirectAlignment, std::align_val_t{kDirectAlignment})));
}

}  // namespace sealant::io
