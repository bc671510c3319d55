#include "ipc/segment.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <bit>
#include <limits>
#include <vector>

#include "io/base/text.h"

namespace sealant::ipc {
namespace {

constexpr unsigned kHugeSizeShift = 26;  // MFD_HUGE_SHIFT, which older C libraries lack.

Error no_huge_pages(std::size_t bytes, std::size_t page_bytes) {
  return {Code::out_of_memory, "The system has no " + std::to_string(bytes / page_bytes) +
                                   " free huge pages of " + format_bytes(page_bytes) +
                                   " for a segment. Reserve more: `sealant doctor` says how."};
}

/// Spares each borrower 511 of 512 page faults, where the kernel (6.1 and later) obliges. It wants
/// a page in each range, and copies those that are there, so this comes before the rest are made.
void ask_for_transparent_pages(std::span<std::byte> memory) {
  constexpr int kCollapse = 25;  // MADV_COLLAPSE
  if (memory.size() % kTransparentPageBytes != 0) return;
  for (std::size_t at = 0; at < memory.size(); at += kTransparentPageBytes) memory[at] = {};
  ::madvise(memory.data(), memory.size(), kCollapse);
}

}  // namespace

Segment::Segment(std::size_t bytes, std::size_t huge_page_bytes)
    : huge_page_bytes_(huge_page_bytes) {
  const std::size_t page_bytes = huge() ? huge_page_bytes : sysconf(_SC_PAGESIZE);
  if (bytes < kMinSegmentBytes || bytes % page_bytes != 0 ||
      bytes > std::numeric_limits<std::uint32_t>::max()) {
    throw Error(Code::bad_argument, "A segment cannot have " + std::to_string(bytes) +
                                        " bytes. Choose a multiple of " + format_bytes(page_bytes) +
                                        " from 64 KiB to below 4 GiB.");
  }
  unsigned flags = MFD_CLOEXEC | MFD_ALLOW_SEALING;
  if (huge()) flags |= MFD_HUGETLB | (std::countr_zero(huge_page_bytes) << kHugeSizeShift);
  fd_ = Fd(::memfd_create("sealant-segment", flags));
  if (!fd_ && huge() && errno != EMFILE && errno != ENFILE) throw no_huge_pages(bytes, page_bytes);
  // The mode keeps another user from reopening it through /proc, which would shed the lock.
  if (!fd_ || ::fchmod(fd_.get(), 0600) != 0 ||
      ::ftruncate(fd_.get(), static_cast<off_t>(bytes)) != 0) {
    throw system_error("Cannot make a segment");
  }
  // F_SEAL_SEAL: a client could otherwise add a seal that stops the next one from writing.
  if (::fcntl(fd_.get(), F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL) != 0) {
    throw system_error("Cannot seal a segment");
  }
  if (huge()) fill(bytes);
  mapping_ = Mapping(fd_.get(), bytes, Mapping::Access::write, "a segment");
  if (!huge()) ask_for_transparent_pages(memory());
  refault();
}

void Segment::fill(std::size_t bytes) const {
  const int number = allocate(fd_.get(), bytes);
  if (number == 0) return;
  if (huge()) throw no_huge_pages(bytes, huge_page_bytes_);
  throw system_error("Cannot give a segment " + format_bytes(bytes),
                     number == ENOSPC ? ENOMEM : number);
}

Fd Segment::lend() const {
  Fd description = open_file(descriptor_path(fd_.get()), O_RDWR);
  if (!try_lock_description(description.get())) {
    throw Error(Code::in_use, "A segment is still mapped by the client that had it last.");
  }
  return description;
}

bool Segment::lent() const { return locked_elsewhere(fd_.get(), Lock::any); }

bool Segment::has_holes() const {
  struct stat status{};
  if (::fstat(fd_.get(), &status) != 0) throw system_error("Cannot examine a segment");
  return static_cast<std::size_t>(status.st_blocks) * 512 < memory().size();
}

bool Segment::lost_pages() const {
  if (has_holes()) return true;
  const Fd pagemap(::open("/proc/self/pagemap", O_RDONLY | O_CLOEXEC));
  const auto page_bytes = static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
  std::vector<std::uint64_t> pages(memory().size() / page_bytes);
  const std::size_t first = reinterpret_cast<std::uintptr_t>(memory().data()) / page_bytes;
  const ssize_t got = ::pread(pagemap.get(), pages.data(), pages.size() * sizeof pages[0],
                              static_cast<off_t>(first * sizeof pages[0]));
  pages.resize(std::max<ssize_t>(got, 0) / sizeof pages[0]);
  constexpr unsigned kPresentBit = 63;
  return std::ranges::any_of(pages, [](std::uint64_t page) { return page >> kPresentBit == 0; });
}

void Segment::refault() {
  fill(memory().size());
  const volatile std::byte* pages = memory().data();
  for (std::size_t at = 0; at < memory().size(); at += huge() ? huge_page_bytes_ : 4096) {
    static_cast<void>(std::byte{pages[at]});
  }
}

}  // namespace sealant::ipc
