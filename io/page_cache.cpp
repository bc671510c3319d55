#include "io/page_cache.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <sys/vfs.h>
#include <unistd.h>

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

bool resident_by_mincore(const File& file, std::uint64_t offset) {
  const auto page = static_cast<std::uint64_t>(sysconf(_SC_PAGESIZE));
  void* mapping =
      mmap(nullptr, 1, PROT_READ, MAP_SHARED, file.fd(), static_cast<off_t>(offset / page * page));
  if (mapping == MAP_FAILED) return false;
  unsigned char state = 0;
  const bool resident = mincore(mapping, 1, &state) == 0 && (state & 1) != 0;
  munmap(mapping, 1);
  return resident;
}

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
  const auto resident = mincore_is_honest(file) ? resident_by_mincore : resident_by_read;

  // A read that misses brings its page in, so each call must look at other pages.
  std::random_device random;
  std::uniform_int_distribution<std::uint64_t> position(0, total - 1);
  unsigned misses = 0;
  for (unsigned i = 0; i < kSamples && misses <= kToleratedMisses; ++i) {
    if (!resident(own ? *own : file, locate(ranges, position(random)))) ++misses;
  }
  return misses <= kToleratedMisses;
}

}  // namespace sealant::io
