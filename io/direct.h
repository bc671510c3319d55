// O_DIRECT wants its buffer, offset and length aligned. The sections of a file are not.
#pragma once

#include <sys/mman.h>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <new>

namespace sealant::io {

/// Covers disks with 512-byte and with 4 KiB sectors.
inline constexpr std::size_t kDirectAlignment = 4096;

constexpr std::uint64_t align_down(std::uint64_t n) { return n - (n % kDirectAlignment); }
constexpr std::uint64_t align_up(std::uint64_t n) { return align_down(n + kDirectAlignment - 1); }

inline constexpr std::size_t kHugePage = std::size_t{2} << 20;

struct AlignedDelete {
  void operator()(std::byte* bytes) const { ::operator delete(bytes, std::align_val_t{kHugePage}); }
};
using DirectBuffer = std::unique_ptr<std::byte, AlignedDelete>;

/// Room for the aligned span around any `bytes` bytes of a file. It asks for huge pages: a disk
/// takes a limited number of separate pages in a request, and pays for each.
inline DirectBuffer make_direct_buffer(std::size_t bytes) {
  const std::size_t room = (((align_up(bytes) + kDirectAlignment - 1) / kHugePage) + 1) * kHugePage;
  DirectBuffer buffer(static_cast<std::byte*>(::operator new(room, std::align_val_t{kHugePage})));
  madvise(buffer.get(), room, MADV_HUGEPAGE);
  return buffer;
}

}  // namespace sealant::io
