#include "io/page_cache.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <algorithm>
#include <random>

namespace sealant::io {

namespace {

constexpr unsigned kSamples = 128;
/// Buffered reads from a disk are several times slower than direct ones, so few may be needed.
constexpr unsigned kToleratedMisses = kSamples / 16;

/// mincore says "resident" of every page to whoever neither owns the file nor may write to it.
bool mincore_is_honest(const File& file) {
  struct stat status{};
  return fstat(file.fd(), &status) == 0 && (geteuid() == 0 || geteuid() == status.st_uid);
}

/// The part of a file that some ranges span, mapped once. Each mapping and unmapping waits for the
/// page faults of all the process's threads, and holds up those that follow.
class MappedRanges {
 public:
  MappedRanges(const File& file, std::span<const ReadRange> ranges) {
    for (const ReadRange& range : ranges) {
      begin_ = std::min(begin_, page_of(range.offset));
      end_ = std::max(end_, range.offset + range.destination.size());
    }
    start_ =
        mmap(nullptr, end_ - begin_, PROT_READ, MAP_SHARED, file.fd(), static_cast<off_t>(begin_));
  }
  MappedRanges(const MappedRanges&) = delete;
  MappedRanges& operator=(const MappedRanges&) = delete;
  ~MappedRanges() {
    if (start_ != MAP_FAILED) munmap(start_, end_ - begin_);
  }

  [[nodiscard]] bool resident(std::uint64_t offset) const {
    unsigned char state = 0;
    return start_ != MAP_FAILED &&
           mincore(static_cast<std::byte*>(start_) + (page_of(offset) - begin_), 1, &state) == 0 &&
           (state & 1) != 0;
  }

 private:
  static std::uint64_t page_of(std::uint64_t offset) {
    return offset - (offset % static_cast<std::uint64_t>(sysconf(_SC_PAGESIZE)));
  }

  std::uint64_t begin_ = UINT64_MAX;
  std::uint64_t end_ = 0;
  void* start_ = MAP_FAILED;
};

long blocks_read_by_this_thread() {
  rusage usage{};
  getrusage(RUSAGE_THREAD, &usage);
  return usage.ru_inblock;
}

/// A read that may not wait still asks the disk, which on a busy host can answer before it returns.
bool resident_by_read(const File& file, std::uint64_t offset) {
  char byte = 0;
  const iovec into{&byte, 1};
  const long blocks = blocks_read_by_this_thread();
  return preadv2(file.fd(), &into, 1, static_cast<off_t>(offset), RWF_NOWAIT) == 1 &&
         blocks_read_by_this_thread() == blocks;
}

/// The file offset of the byte at `position` of the ranges laid end to end.
std::uint64_t locate(std::span<const ReadRange> ranges, std::uint64_t position) {
  std::size_t i = 0;
  for (; position >= ranges[i].destination.size(); ++i) position -= ranges[i].destination.size();
  return ranges[i].offset + position;
}

}  // namespace

bool is_in_page_cache(const File& file, std::span<const ReadRange> ranges) {
  std::uint64_t total = 0;
  for (const ReadRange& range : ranges) total += range.destination.size();
  if (total == 0) return true;
  struct statfs system{};
  if (fstatfs(file.fd(), &system) == 0 &&
      (system.f_type == TMPFS_MAGIC || system.f_type == HUGETLBFS_MAGIC)) {
    return true;
  }

  const std::optional<File> own = file.reopen(0);
  if (own) posix_fadvise(own->fd(), 0, 0, POSIX_FADV_RANDOM);
  const File& probed = own ? *own : file;
  std::optional<MappedRanges> mapping;
  if (mincore_is_honest(file)) mapping.emplace(probed, ranges);

  // A read that misses brings its page in, so each call must look at other pages.
  std::random_device random;
  std::uniform_int_distribution<std::uint64_t> position(0, total - 1);
  unsigned misses = 0;
  for (unsigned i = 0; i < kSamples && misses <= kToleratedMisses; ++i) {
    const std::uint64_t offset = locate(ranges, position(random));
    if (!(mapping ? mapping->resident(offset) : resident_by_read(probed, offset))) ++misses;
  }
  return misses <= kToleratedMisses;
}

}  // namespace sealant::io
