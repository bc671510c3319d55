#include "tools/cli/input_file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <format>

#include "io/base/system.h"
#include "io/base/text.h"
#include "io/base/units.h"
#include "prover/large_vector.h"
#include "prover/parallel.h"

namespace sealant::cli {
namespace {

/// Appends the first whole MiB of a file of `size`, and moves its position past them. If any read
/// falls short it does neither, and leaves it to plain reads to find the cause.
void append_on_all_cores(int fd, std::uint64_t size, std::vector<std::byte>& bytes) {
  const std::size_t start = bytes.size();
  const std::size_t pieces = size / kMiB;
  bytes.resize(start + (pieces * kMiB));
  std::atomic<bool> whole = true;
  prover::parallel_for(pieces, [&](std::size_t i) {
    const ssize_t count = ::pread(fd, &bytes[start + (i * kMiB)], kMiB, off_t(i * kMiB));
    if (count != ssize_t{kMiB}) whole = false;
  });
  if (!whole || ::lseek(fd, off_t(pieces * kMiB), SEEK_SET) < 0) bytes.resize(start);
}

}  // namespace

std::string input_name(const std::string& path) {
  return path == "-" ? "standard input" : printable(path);
}

void check_one_standard_input(const std::vector<std::string>& paths) {
  if (std::ranges::count(paths, "-") <= 1) return;
  throw Error(Code::bad_argument, "Only one file can be standard input. Name the others.");
}

void append_input(const std::string& path, std::string_view what, std::uint64_t limit,
                  std::vector<std::byte>& bytes) {
  // Under sudo, /dev/stdin is another user's pipe, and cannot be opened.
  const Fd opened = path == "-" ? Fd() : open_file(path, O_RDONLY);
  const int fd = opened ? opened.get() : STDIN_FILENO;
  struct stat status{};
  const std::uint64_t expected = ::fstat(fd, &status) == 0 ? status.st_size : 0;
  if (expected <= limit) {
    prover::reserve_large(bytes, bytes.size() + expected + kMiB);
    if (opened && expected >= kMiB) append_on_all_cores(fd, expected, bytes);
  }
  const auto piece = std::make_unique_for_overwrite<std::byte[]>(kMiB);
  while (std::max<std::uint64_t>(bytes.size(), expected) <= limit) {
    const ssize_t count = ::read(fd, piece.get(), kMiB);
    if (count < 0) throw system_error("Cannot read " + input_name(path));
    if (count == 0) return;
    bytes.insert(bytes.end(), piece.get(), piece.get() + count);
  }
  throw Error(Code::limit_exceeded,
              std::format("{} has more than {}, too large for {}. Check that it is the right file.",
                          input_name(path), format_bytes(limit), what));
}

std::string read_input(const std::string& path, std::string_view what, std::uint64_t limit) {
  std::vector<std::byte> bytes;
  append_input(path, what, limit, bytes);
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

}  // namespace sealant::cli
