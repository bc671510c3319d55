#include "io/base/system.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <boost/interprocess/mapped_region.hpp>
#include <ctime>
#include <system_error>

#include "io/base/text.h"

namespace sealant {
namespace {

namespace bip = boost::interprocess;

Code nearest_code(int number) {
  switch (number) {
    case ENOENT:
    case ENOTDIR:
      return Code::not_found;
    case EACCES:
    case EPERM:
      return Code::permission_denied;
    case ENOMEM:
      return Code::out_of_memory;
    case EMFILE:
    case ENFILE:
    case ETOOMANYREFS:
      return Code::limit_exceeded;
    default:
      return Code::io_failed;
  }
}

/// Lets Boost map a file that is open already, or has no name.
struct Mappable {
  int fd;
  [[nodiscard]] bip::mapping_handle_t get_mapping_handle() const { return {fd, false}; }
};

/// Holds addresses for a mapping to replace. Null where the kernel's own choice will do: a file
/// whose blocks are huge pages is aligned anyway.
void* reserve_aligned(int fd, std::size_t bytes) {
  struct stat status{};
  if (bytes % kTransparentPageBytes != 0 || ::fstat(fd, &status) != 0 ||
      static_cast<std::size_t>(status.st_blksize) >= kTransparentPageBytes) {
    return nullptr;
  }
  std::size_t room = bytes + kTransparentPageBytes;
  void* start =
      ::mmap(nullptr, room, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (start == MAP_FAILED) return nullptr;
  void* place = start;
  std::align(kTransparentPageBytes, bytes, place, room);
  if (place != start) ::munmap(start, bytes + kTransparentPageBytes - room);
  ::munmap(static_cast<char*>(place) + bytes, room - bytes);
  return place;
}

struct flock whole_file(short type) {
  struct flock lock{};
  lock.l_type = type;
  lock.l_whence = SEEK_SET;
  return lock;
}

}  // namespace

Error system_error(const std::string& what, int number) {
  const Code code = nearest_code(number);
  return {code, what + ": " + std::generic_category().message(number) +
                    (code == Code::limit_exceeded ? ". Raise the limit (`ulimit -n`)." : ".")};
}

std::uint64_t monotonic_ns() {
  timespec now{};
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (static_cast<std::uint64_t>(now.tv_sec) * 1'000'000'000) + now.tv_nsec;
}

Fd::~Fd() {
  if (fd_ >= 0) ::close(fd_);
}

Fd open_file(const std::string& path, int flags, unsigned mode) {
  // Without O_NONBLOCK, a path that names a FIFO would hang here.
  Fd fd(::open(path.c_str(), flags | O_CLOEXEC | O_NONBLOCK, mode));
  if (!fd) {
    const int number = errno;
    throw system_error("Cannot open " + printable(path), number);
  }
  if ((flags & O_PATH) == 0) ::fcntl(fd.get(), F_SETFL, flags);
  return fd;
}

std::uint64_t file_size(int fd, const std::string& label) {
  struct stat status{};
  if (::fstat(fd, &status) != 0) throw system_error("Cannot examine " + label);
  if (!S_ISREG(status.st_mode)) {
    throw Error(Code::bad_argument,
                label + (S_ISDIR(status.st_mode) ? " is a folder" : " is a pipe or a device") +
                    ": name a regular file.");
  }
  return status.st_size;
}

bool try_lock_description(int fd) {
  auto lock = whole_file(F_WRLCK);
  if (::fcntl(fd, F_OFD_SETLK, &lock) == 0) return true;
  if (errno == EAGAIN || errno == EACCES) return false;
  throw system_error("Cannot lock a shared file");
}

bool locked_elsewhere(int fd, Lock kind) {
  auto lock = whole_file(kind == Lock::any ? F_WRLCK : F_RDLCK);
  if (::fcntl(fd, F_OFD_GETLK, &lock) != 0) throw system_error("Cannot test a shared file's lock");
  return lock.l_type != F_UNLCK;
}

void write_at(int fd, std::uint64_t offset, std::span<const std::byte> bytes,
              const std::string& label) {
  for (std::size_t done = 0; done < bytes.size();) {
    const ssize_t written =
        pwrite(fd, &bytes[done], bytes.size() - done, static_cast<off_t>(offset + done));
    if (written < 0 && errno != EINTR) throw system_error("Cannot write " + label);
    if (written > 0) done += written;
  }
}

int allocate(int fd, std::size_t bytes) {
  int number = 0;
  do {
    number = ::posix_fallocate(fd, 0, static_cast<off_t>(bytes));
  } while (number == EINTR);
  return number;
}

struct Mapping::Region : bip::mapped_region {
  using mapped_region::mapped_region;
};

Mapping::Mapping() = default;
Mapping::Mapping(Mapping&&) noexcept = default;
Mapping& Mapping::operator=(Mapping&&) noexcept = default;
Mapping::~Mapping() = default;

Mapping::Mapping(int fd, std::size_t bytes, Access access, const std::string& label) {
  if (bytes == 0) return;
  void* place = reserve_aligned(fd, bytes);
  try {
    region_ = std::make_unique<Region>(
        Mappable{fd}, access == Access::read ? bip::read_only : bip::read_write, 0, bytes, place,
        place != nullptr ? MAP_FIXED : bip::default_map_options);
  } catch (const bip::interprocess_exception& error) {
    if (place != nullptr) ::munmap(place, bytes);
    throw system_error("Cannot map " + label, error.get_native_error());
  }
  // A child's copy would hold the description's lock for as long as the child lives.
  ::madvise(region_->get_address(), bytes, MADV_DONTFORK);
}

std::span<std::byte> Mapping::bytes() const {
  if (!region_) return {};
  return {static_cast<std::byte*>(region_->get_address()), region_->get_size()};
}

}  // namespace sealant
