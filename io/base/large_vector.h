// Room for tens of megabytes in a vector.
#pragma once

#include <sys/mman.h>

#include <cstddef>
#include <memory>
#include <vector>

namespace sealant {

/// As reserve(), on transparent huge pages where the system gives them. Faulting small pages in
/// takes longer than reading or decoding a file into them.
inline void reserve_large(std::vector<std::byte>& bytes, std::size_t capacity) {
  if (capacity <= bytes.capacity()) return;
  bytes.reserve(capacity);
  constexpr std::size_t kHugePage = std::size_t{2} << 20;
  void* start = bytes.data();
  if (std::align(kHugePage, kHugePage, start, capacity) != nullptr) {
    madvise(start, capacity / kHugePage * kHugePage, MADV_HUGEPAGE);
  }
}

}  // namespace sealant
