// Files for tests: the public data, and scratch folders.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace sealant::test {

/// A file of the public test data, from SEALANT_TEST_DATA or else ../shared/data.
/// Skips the test where the default folder is absent; fails it where the variable names no folder.
std::filesystem::path data_file(std::string_view relative);

std::string read_file(const std::filesystem::path& path);
void write_file(const std::filesystem::path& path, std::string_view bytes);

/// A new folder, removed with all it holds at the end of its scope.
class TempDir {
 public:
  explicit TempDir(const std::filesystem::path& parent = std::filesystem::temp_directory_path());
  ~TempDir();
  TempDir(const TempDir&) = delete;
  TempDir& operator=(const TempDir&) = delete;

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  std::filesystem::path operator/(std::string_view name) const { return path_ / name; }

 private:
  std::filesystem::path path_;
};

}  // namespace sealant::test
