#include "prover/setup/output_file.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <sys/mman.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <algorithm>
#include <format>
#include <utility>

#include "io/base/text.h"
#include "prover/parallel.h"

namespace sealant::prover::setup {
namespace {

/// MADV_POPULATE_WRITE, from Linux 5.14: unlike a fault, it reports a full file system.
constexpr int kPopulateWrite = 23;
constexpr std::size_t kBytesPerTask = std::size_t{4} << 20;

}  // namespace

OutputFile::OutputFile(int fd, std::string label, std::uint64_t bytes)
    : fd_(fd), label_(std::move(label)) {
  struct statfs system{};
  if (ftruncate(fd, 0) != 0 || fstatfs(fd, &system) != 0) {
    throw system_error("Cannot write " + label_);
  }
  const std::uint64_t free_bytes = system.f_bavail * system.f_frsize;
  if (system.f_blocks != 0 && free_bytes < bytes) {
    throw Error(Code::io_failed,
                std::format("{} needs {}, but its file system has {} free. Make room, or choose "
                            "another folder or a smaller domain.",
                            label_, format_bytes(bytes), format_bytes(free_bytes)));
  }
  if (ftruncate(fd, static_cast<off_t>(bytes)) != 0) {
    throw system_error("Cannot write " + label_);
  }
  if (bytes != 0 && system.f_type == TMPFS_MAGIC && (fcntl(fd, F_GETFL) & O_ACCMODE) == O_RDWR) {
    mapping_ = Mapping(fd, bytes, Mapping::Access::write, label_);
  }
}

void OutputFile::write(std::uint64_t offset, std::span<const std::byte> bytes) const {
  if (mapping_.bytes().empty()) {
    write_at(fd_, offset, bytes, label_);
    return;
  }
  parallel_ranges(bytes.size(), kBytesPerTask, [&](std::size_t begin, std::size_t end) {
    const auto part = bytes.subspan(begin, end - begin);
    if (!copy_to_mapping(offset + begin, part)) write_at(fd_, offset + begin, part, label_);
  });
}

bool OutputFile::copy_to_mapping(std::uint64_t offset, std::span<const std::byte> bytes) const {
  const std::size_t lead = offset % sysconf(_SC_PAGESIZE);
  const auto pages = mapping_.bytes().subspan(offset - lead, lead + bytes.size());
  if (madvise(pages.data(), pages.size(), kPopulateWrite) != 0) return false;
  std::ranges::copy(bytes, pages.data() + lead);
  // The file keeps the pages. Dropping them here spares one thread from unmapping them all.
  madvise(pages.data(), pages.size(), MADV_DONTNEED);
  return true;
}

NewFile::NewFile(std::string path)
    : path_(std::move(path)),
      partial_(std::format("{}.partial-{}", path_, getpid())),
      fd_(open_file(partial_, O_RDWR | O_CREAT | O_EXCL, 0666)) {}

NewFile::~NewFile() { unlink(partial_.c_str()); }

void NewFile::finish() const {
  if (std::rename(partial_.c_str(), path_.c_str()) != 0) {
    throw system_error("Cannot write " + printable(path_));
  }
}

void write_small_file(const std::string& path, std::span<const std::byte> bytes) {
  const NewFile file(path);
  OutputFile(file.fd(), printable(path), bytes.size()).write(0, bytes);
  file.finish();
}

}  // namespace sealant::prover::setup
