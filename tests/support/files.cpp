#include "tests/support/files.h"

#include <catch2/catch_test_macros.hpp>
#include <cstdlib>
#include <fstream>
#include <sstream>
#include <system_error>

namespace sealant::test {

namespace fs = std::filesystem;

fs::path data_file(std::string_view relative) {
  const char* named = std::getenv("SEALANT_TEST_DATA");
  const fs::path folder = named != nullptr ? named : SEALANT_DEFAULT_TEST_DATA;
  if (!fs::is_directory(folder)) {
    if (named != nullptr) FAIL("SEALANT_TEST_DATA names " << folder << ", which is no folder");
    SKIP("no public test data at " << folder << ": set SEALANT_TEST_DATA");
  }
  return folder / relative;
}

std::string read_file(const fs::path& path) {
  const std::ifstream in(path, std::ios::binary);
  if (!in) throw std::system_error(errno, std::generic_category(), "reading " + path.string());
  std::ostringstream bytes;
  bytes << in.rdbuf();
  return std::move(bytes).str();
}

void write_file(const fs::path& path, std::string_view bytes) {
  std::ofstream out(path, std::ios::binary);
  out.write(bytes.data(), static_cast<std::streamsize>(bytes.size()));
  out.close();
  if (!out) throw std::system_error(errno, std::generic_category(), "writing " + path.string());
}

TempDir::TempDir(const fs::path& parent) {
  std::string pattern = (parent / "sealant-test-XXXXXX").string();
  if (mkdtemp(pattern.data()) == nullptr) {
    throw std::system_error(errno, std::generic_category(), "making " + pattern);
  }
  path_ = pattern;
}

TempDir::~TempDir() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

}  // namespace sealant::test
