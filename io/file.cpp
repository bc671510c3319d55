#include "io/file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <system_error>

#include "io/base/system.h"
#include "io/direct.h"

namespace sealant::io {

namespace {

std::string describe(int error) { return std::generic_category().message(error); }

/// Reads through a description that has O_DIRECT set. Returns as pread does.
ssize_t pread_aligned(int fd, std::span<std::byte> out, std::uint64_t offset) {
  const std::size_t wanted = std::min(out.size(), std::size_t{1} << 20);
  const std::uint64_t start = align_down(offset);
  const auto skipped = static_cast<ssize_t>(offset - start);
  const DirectBuffer buffer = make_direct_buffer(wanted);
  const ssize_t got =
      pread(fd, buffer.get(), align_up(skipped + wanted), static_cast<off_t>(start));
  if (got < 0) return got;
  const ssize_t useful = std::clamp<ssize_t>(got - skipped, 0, static_cast<ssize_t>(wanted));
  std::memcpy(out.data(), buffer.get() + skipped, useful);
  return useful;
}

}  // namespace

File::File(int fd, std::string label) : File(std::move(label)) {
  adopt(fcntl(fd, F_DUPFD_CLOEXEC, 0));
}

File::File(const std::filesystem::path& path) : File(path.string()) {
  // Without O_NONBLOCK, opening a pipe would wait for its writer.
  adopt(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  fcntl(fd_, F_SETFL, 0);
}

File::File(File&& other) noexcept
    : fd_(std::exchange(other.fd_, -1)),
      label_(std::move(other.label_)),
      identity_(other.identity_),
      changed_ns_(other.changed_ns_) {}

File::~File() {
  if (fd_ >= 0) close(fd_);
}

void File::adopt(int fd) {
  fd_ = fd;
  struct stat status{};
  if (fd_ < 0 || fstat(fd_, &status) != 0) {
    const int error = errno;
    throw Error(Code::io_failed, "cannot open " + label_ + ": " + describe(error) +
                                     ". Check the path, and that this user may read it.");
  }
  if (!S_ISREG(status.st_mode)) {
    throw Error(Code::io_failed, label_ + " is " +
                                     (S_ISDIR(status.st_mode) ? "a folder" : "a stream") +
                                     ", not a regular file. Name the file itself.");
  }
  // Reopening such a descriptor would read, with our rights, a file that its sender cannot.
  const int flags = fcntl(fd_, F_GETFL);
  const int access = flags & O_ACCMODE;
  if ((flags & O_PATH) != 0 || (access != O_RDONLY && access != O_RDWR)) {
    throw Error(Code::io_failed,
                label_ + " is not open for reading. Pass a descriptor opened with O_RDONLY.");
  }
  changed_ns_ = (std::int64_t{status.st_ctim.tv_sec} * 1'000'000'000) + status.st_ctim.tv_nsec;
  identity_ = {.device = status.st_dev,
               .inode = status.st_ino,
               .bytes = static_cast<std::uint64_t>(status.st_size),
               .modified_ns = (status.st_mtim.tv_sec * 1'000'000'000) + status.st_mtim.tv_nsec};
}

void File::read(std::uint64_t offset, std::span<std::byte> out) const {
  while (!out.empty()) {
    ssize_t got = pread(fd_, out.data(), out.size(), static_cast<off_t>(offset));
    if (got < 0 && errno == EINVAL) got = pread_aligned(fd_, out, offset);
    if (got < 0 && errno == EINTR) continue;
    if (got < 0) throw read_failure(*this, offset, errno);
    if (got == 0) {
      throw Error(Code::srs_truncated,
                  label_ + " has no byte at offset " + std::to_string(offset) +
                      (offset < size() ? ": it shrank while it was read. Let what writes to "
                                         "it finish, then try again."
                                       : ": it is incomplete. Fetch it again."));
    }
    offset += got;
    out = out.subspan(got);
  }
}

std::optional<File> File::reopen(int flags) const {
  const std::string link = descriptor_path(fd_);
  File own(label_);
  own.identity_ = identity_;
  own.fd_ = open(link.c_str(), O_RDONLY | O_CLOEXEC | flags);
  if (own.fd_ < 0) return std::nullopt;
  return own;
}

Error read_failure(const File& file, std::uint64_t offset, int error) {
  return {Code::io_failed, "cannot read " + file.label() + " at offset " + std::to_string(offset) +
                               ": " + describe(error) +
                               ". Look in the kernel log for faults of its disk or mount."};
}

}  // namespace sealant::io
