// A regular file, read by position through a descriptor that may belong to another process.
#pragma once

#include <compare>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <utility>

#include "io/base/error.h"

namespace sealant::io {

/// Called with the bytes done and in all, never twice at once. Returning false cancels the work.
using Progress = std::function<bool(std::uint64_t done, std::uint64_t total)>;

/// Differs once a file was replaced or written to.
struct FileIdentity {
  std::uint64_t device = 0;
  std::uint64_t inode = 0;
  std::uint64_t bytes = 0;
  std::int64_t modified_ns = 0;

  auto operator<=>(const FileIdentity&) const = default;
};

/// Never changes the offset or the flags of the description it was given, and takes no lock.
class File {
 public:
  /// Keeps a duplicate of `fd`. `label` names the file in messages.
  /// Throws io_failed unless `fd` is a regular file that is open for reading.
  File(int fd, std::string label);
  /// Opens `path`, which is also the label.
  explicit File(const std::filesystem::path& path);
  File(File&& other) noexcept;
  File(const File&) = delete;
  File& operator=(const File&) = delete;
  File& operator=(File&&) = delete;
  ~File();

  [[nodiscard]] int fd() const { return fd_; }
  [[nodiscard]] const std::string& label() const { return label_; }
  /// The size and the identity are those at the time of construction.
  [[nodiscard]] std::uint64_t size() const { return identity_.bytes; }
  [[nodiscard]] const FileIdentity& identity() const { return identity_; }
  /// Its ctime, which also moves where a write keeps the mtime, and with its mode and its links.
  [[nodiscard]] std::int64_t changed_ns() const { return changed_ns_; }

  /// Fills `out` from `offset`, on any thread. Throws srs_truncated or io_failed.
  void read(std::uint64_t offset, std::span<std::byte> out) const;

  /// The same file through a description of our own, opened read-only with `flags`.
  /// Empty, with errno set, where this process or the file system may not do that.
  [[nodiscard]] std::optional<File> reopen(int flags) const;

 private:
  explicit File(std::string label) : label_(std::move(label)) {}
  void adopt(int fd);

  int fd_ = -1;
  std::string label_;
  FileIdentity identity_;
  std::int64_t changed_ns_ = 0;
};

/// The error for a read at `offset` that the system failed with `error`.
Error read_failure(const File& file, std::uint64_t offset, int error);

}  // namespace sealant::io
