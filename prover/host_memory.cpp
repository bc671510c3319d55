#include "prover/host_memory.h"

#include <sys/mman.h>

#include <format>
#include <memory>

#include "io/base/error.h"
#include "io/base/text.h"

namespace sealant::prover {

HostMemory::HostMemory(std::size_t bytes) {
  if (bytes == 0) return;
  // Older kernels do not align a mapping to huge pages. The slack is never touched.
  constexpr std::size_t kHugePage = std::size_t{2} << 20;
  const bool huge = bytes >= kHugePage;
  std::size_t room = huge ? bytes + kHugePage : bytes;
  void* start = mmap(nullptr, room, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (start == MAP_FAILED) {
    throw Error(Code::out_of_memory,
                std::format("the system refused {} of memory. Free some, or raise this process's "
                            "limit.",
                            format_bytes(bytes)));
  }
  mapping_ = {static_cast<std::byte*>(start), room};
  if (huge) madvise(std::align(kHugePage, bytes, start, room), bytes, MADV_HUGEPAGE);
  bytes_ = {static_cast<std::byte*>(start), bytes};
}

HostMemory::~HostMemory() {
  if (!mapping_.empty()) munmap(mapping_.data(), mapping_.size());
}

}  // namespace sealant::prover
