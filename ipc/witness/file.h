// Witness files: one partition each, laid out as format.h says.
#pragma once

#include <atomic>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "io/base/system.h"
#include "ipc/witness/blocks.h"
#include "ipc/witness/writer.h"

namespace sealant::witness {

inline constexpr std::uint32_t kFileVersion = 1;

/// Streams blocks to disk. Nothing appears at `path` before finish(), so a failure or a kill leaves
/// no half-written witness there.
class FileWriter : public Writer {
 public:
  FileWriter(std::string path, Shape shape);
  ~FileWriter() override;

  /// Replaces whatever is at the path. Returns the file's size.
  std::uint64_t finish();

 private:
  void store(std::size_t bytes, const Fill& fill) override;
  void write_at(std::uint64_t offset, const void* data, std::size_t bytes);

  std::string path_;
  std::string partial_path_;
  Shape shape_;
  Fd fd_;
  bool named_ = false;  ///< Whether the file is at `partial_path_`.
  std::atomic<std::uint64_t> body_bytes_ = 0;
};

void write_file(const std::string& path, const Source& source);

/// An open witness file whose headers are checked. It is read and never mapped, since a mapping
/// raises SIGBUS if the file is cut short under it.
class File {
 public:
  /// Throws witness_malformed or unsupported_version.
  explicit File(const std::string& path);

  [[nodiscard]] const Shape& shape() const { return shape_; }
  [[nodiscard]] std::span<const PlacedBlock> blocks() const { return blocks_; }
  /// Throws witness_malformed if the file no longer has all of it.
  void read_payload(const PlacedBlock& block, std::byte* out) const;

 private:
  void read(std::uint64_t offset, void* out, std::size_t bytes) const;

  Fd fd_;
  std::string label_;
  Shape shape_;
  std::vector<PlacedBlock> blocks_;
};

}  // namespace sealant::witness
