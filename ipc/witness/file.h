// Witness files: one partition each, laid out as format.h says.
#pragma once

#include <atomic>
#include <cstdint>
#include <string>

#include "io/base/system.h"
#include "ipc/witness/view.h"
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

/// Checks a whole witness file in memory. `label` names it in errors.
/// Throws witness_malformed or unsupported_version.
View parse_file(Extent bytes, const std::string& label);

/// A witness file, mapped and checked.
class File {
 public:
  explicit File(const std::string& path);

  [[nodiscard]] const View& view() const { return view_; }

 private:
  Mapping mapping_;
  View view_;
};

}  // namespace sealant::witness
