// Room for tens of megabytes in a vector.
#pragma once

#include <sys/mman.h>

#include <cstddef>
#include <memory>
#include <vector>

#include "io/direct.h"
#include "prover/parallel.h"

namespace sealant::prover {

/// As reserve(), for room that will be filled. It is faulted in on all cores, as huge pages where
/// the system gives them: on one, that takes longer than reading or decoding a file into it.
template <class T>
void reserve_large(std::vector<T>& items, std::size_t capacity) {
  if (capacity <= items.capacity()) return;
  items.reserve(capacity);
  void* start = items.data() + items.size();
  std::size_t bytes = (capacity - items.size()) * sizeof(T);
  if (std::align(io::kHugePage, io::kHugePage, start, bytes) == nullptr) return;
  const std::size_t pages = bytes / io::kHugePage;
  madvise(start, pages * io::kHugePage, MADV_HUGEPAGE);
  parallel_for(pages, [&](std::size_t page) {
    static_cast<volatile char*>(start)[page * io::kHugePage] = 0;
  });
}

}  // namespace sealant::prover
