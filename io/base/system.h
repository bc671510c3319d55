// Owners for descriptors and mappings, and the little else that the project asks of Linux.
#pragma once

#include <cerrno>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <utility>

#include "io/base/error.h"

namespace sealant {

/// "<what>: <the system's text>", with the code that is nearest to `number`.
Error system_error(const std::string& what, int number = errno);

/// CLOCK_MONOTONIC: the clock of every time stamp in the queue file.
std::uint64_t monotonic_ns();

class Fd {
 public:
  Fd() = default;
  explicit Fd(int fd) : fd_(fd) {}
  Fd(Fd&& other) noexcept : fd_(other.release()) {}
  Fd& operator=(Fd other) noexcept {
    std::swap(fd_, other.fd_);
    return *this;
  }
  ~Fd();

  [[nodiscard]] int get() const { return fd_; }
  int release() { return std::exchange(fd_, -1); }
  explicit operator bool() const { return fd_ >= 0; }

 private:
  int fd_ = -1;
};

/// open(2) with O_CLOEXEC. Throws, naming the path.
Fd open_file(const std::string& path, int flags, unsigned mode = 0);

/// The size of a regular file. Throws bad_argument, naming `label`, for anything else.
std::uint64_t file_size(int fd, const std::string& label);

/// Takes a write lock that lasts while any descriptor or mapping of this open description does.
/// False if another description holds it.
bool try_lock_description(int fd);
/// Whether another description of the file holds a lock. Any reader of a file can take a read lock,
/// so only a write lock says that its owner lives.
enum class Lock : std::uint8_t { any, write };
bool locked_elsewhere(int fd, Lock kind);

inline constexpr std::size_t kTransparentPageBytes = std::size_t{2} << 20;

/// A shared mapping of the start of a file, which forked children do not inherit. It is aligned so
/// that any transparent huge pages of the file are mapped whole, at one fault each.
class Mapping {
 public:
  enum class Access : std::uint8_t { read, write };

  Mapping();
  /// `label` names the file in errors. For huge pages, `bytes` is a multiple of their size.
  Mapping(int fd, std::size_t bytes, Access access, const std::string& label);
  Mapping(Mapping&&) noexcept;
  Mapping& operator=(Mapping&&) noexcept;
  ~Mapping();

  [[nodiscard]] std::span<std::byte> bytes() const;

 private:
  struct Region;
  std::unique_ptr<Region> region_;
};

/// Writes all of `bytes` at `offset`. Throws, naming `label`.
void write_at(int fd, std::uint64_t offset, std::span<const std::byte> bytes,
              const std::string& label);

/// Gives the first `bytes` of a file their pages or blocks. Returns zero or an errno.
int allocate(int fd, std::size_t bytes);

/// A path that opens the file behind one of this process's descriptors.
inline std::string descriptor_path(int fd) { return "/proc/self/fd/" + std::to_string(fd); }

}  // namespace sealant
