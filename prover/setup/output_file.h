// A large file of known size, written by position.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>

#include "io/base/system.h"

namespace sealant::prover::setup {

/// Writes to one file take turns on its inode's lock. That is as fast as a disk, but tmpfs can take
/// more: there, all cores copy into a mapping.
class OutputFile {
 public:
  /// Borrows `fd`, and empties the file. Throws io_failed if `bytes` cannot fit.
  OutputFile(int fd, std::string label, std::uint64_t bytes);

  void write(std::uint64_t offset, std::span<const std::byte> bytes) const;

 private:
  [[nodiscard]] bool copy_to_mapping(std::uint64_t offset, std::span<const std::byte> bytes) const;

  int fd_;
  std::string label_;
  Mapping mapping_;
};

/// A file that takes its name only once it is whole.
class NewFile {
 public:
  explicit NewFile(std::string path);
  NewFile(const NewFile&) = delete;
  NewFile& operator=(const NewFile&) = delete;
  ~NewFile();

  [[nodiscard]] int fd() const { return fd_.get(); }
  void finish() const;

 private:
  std::string path_;
  std::string partial_;
  Fd fd_;
};

/// Through a NewFile.
void write_small_file(const std::string& path, std::span<const std::byte> bytes);

}  // namespace sealant::prover::setup
