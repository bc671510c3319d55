#include "io/reader.h"

#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <catch2/generators/catch_generators.hpp>
#include <cstring>
#include <random>
#include <vector>

#include "tests/support/files.h"

#include "failure.h"

namespace sealant::test {
namespace {

using Catch::Matchers::ContainsSubstring;
using io::File;
using io::kReadPieceBytes;
using io::ReadMethod;
constexpr uid_t kNobody = 65534;

/// A file of random bytes on a real disk, as tmpfs would hide misaligned reads, and ranges of it
/// that start and end off every boundary.
struct Reading {
  TempDir folder{"/var/tmp"};
  std::filesystem::path path = folder / "file";
  std::string content;
  std::vector<std::string> buffers;
  std::vector<io::ReadRange> ranges;
  io::ReadOptions options;

  Reading() {
    std::mt19937_64 random(1);
    std::vector<std::uint64_t> words(20 * kReadPieceBytes / 8);
    std::ranges::generate(words, std::ref(random));
    content.assign(reinterpret_cast<const char*>(words.data()), (words.size() * 8) - 1001);
    write_file(path, content);
    const std::pair<std::size_t, std::size_t> spans[] = {{868, 96},
                                                         {4095, 3 * kReadPieceBytes},
                                                         {50, 0},
                                                         {4096, kReadPieceBytes + 1},
                                                         {5'000'001, content.size() - 5'000'001}};
    buffers.reserve(std::size(spans));
    for (const auto& [offset, size] : spans) {
      ranges.push_back({offset, std::as_writable_bytes(std::span(buffers.emplace_back(size, 0)))});
    }
    options.threads = 3;
  }

  void need_direct_reads() {
    if (const std::string problem = io::io_uring_problem(); !problem.empty()) SKIP(problem);
    if (!File(path).reopen(O_DIRECT)) SKIP("the file system of " << path << " has no O_DIRECT");
    options.faults.ignore_page_cache = true;
  }

  void drop_from_cache() const {
    const File file(path);
    fsync(file.fd());
    posix_fadvise(file.fd(), 0, 0, POSIX_FADV_DONTNEED);
  }

  /// Reads, and checks that each piece came once, filled by then, with nothing left out.
  io::ReadReport read(const File& file) {
    for (std::string& buffer : buffers) std::memset(buffer.data(), 0, buffer.size());
    std::atomic<std::size_t> right_bytes = 0;
    const io::ReadReport report = io::read_ranges(
        file, ranges,
        [&](const io::Piece& piece) {
          const char* expected = content.data() + ranges[piece.range].offset + piece.offset;
          if (piece.offset % kReadPieceBytes == 0 &&
              std::memcmp(piece.bytes.data(), expected, piece.bytes.size()) == 0) {
            right_bytes += piece.bytes.size();
          }
        },
        options);
    std::size_t total = 0;
    for (std::size_t i = 0; i < ranges.size(); ++i) {
      CHECK(content.compare(ranges[i].offset, buffers[i].size(), buffers[i]) == 0);
      total += buffers[i].size();
    }
    CHECK(right_bytes == total);
    return report;
  }
  io::ReadReport read() { return read(File(path)); }

  /// Makes `method` the first that works.
  void force(ReadMethod method) {
    if (method == ReadMethod::page_cache) return;
    need_direct_reads();
    if (method == ReadMethod::uring_buffered) options.faults.direct_open_errno = EINVAL;
    if (method == ReadMethod::pread) options.faults.uring_setup_errno = EPERM;
  }
};

ReadMethod each_method() {
  return GENERATE(ReadMethod::page_cache, ReadMethod::uring_direct, ReadMethod::uring_buffered,
                  ReadMethod::pread);
}

TEST_CASE_METHOD(Reading, "Every method fills unaligned ranges and says why it was used", "[io]") {
  const ReadMethod method = each_method();
  options.threads = GENERATE(0, 1, 40);
  force(method);
  const io::ReadReport report = read();
  CHECK(report.method == method);
  if (method == ReadMethod::uring_buffered) {
    CHECK_THAT(report.fallback, ContainsSubstring("no O_DIRECT"));
  } else if (method == ReadMethod::pread) {
    CHECK_THAT(report.fallback, ContainsSubstring("kernel.io_uring_disabled"));
  } else {
    CHECK(report.fallback.empty());
  }
}

TEST_CASE_METHOD(Reading, "A file is read from the disk only if it is not cached", "[io]") {
  need_direct_reads();
  options.faults.ignore_page_cache = false;
  CHECK(read().method == ReadMethod::page_cache);
  drop_from_cache();
  CHECK(read().method == ReadMethod::uring_direct);
  CHECK(read().method == ReadMethod::uring_direct);
}

TEST_CASE_METHOD(Reading, "Another user's file is read through the given descriptor", "[io]") {
  if (geteuid() != 0) SKIP("only root can act as another user");
  need_direct_reads();
  options.faults.ignore_page_cache = false;
  std::filesystem::permissions(path, std::filesystem::perms::owner_read);
  const File file(path);
  posix_fadvise(file.fd(), 0, 0, POSIX_FADV_RANDOM);
  const auto method_as_nobody = [&] {
    const pid_t child = fork();
    if (child == 0) {
      if (setuid(kNobody) != 0) _exit(99);
      _exit(static_cast<int>(io::read_ranges(file, ranges, {}, options).method));
    }
    int status = 0;
    waitpid(child, &status, 0);
    REQUIRE(WIFEXITED(status));
    return WEXITSTATUS(status);
  };
  CHECK(method_as_nobody() == static_cast<int>(ReadMethod::page_cache));
  drop_from_cache();
  CHECK(method_as_nobody() == static_cast<int>(ReadMethod::uring_buffered));
}

TEST_CASE_METHOD(Reading, "The given description keeps its offset and flags", "[io]") {
  const ReadMethod method = each_method();
  need_direct_reads();
  options.faults.ignore_page_cache = method != ReadMethod::page_cache;
  force(method);
  const int fd = open(path.c_str(), O_RDONLY | GENERATE(0, O_DIRECT, O_NONBLOCK));
  lseek(fd, 8192, SEEK_SET);
  const int flags = fcntl(fd, F_GETFL);
  const File file(fd, "given");
  CHECK(read(file).method == method);
  std::string few(5000, 0);
  file.read(4001, std::as_writable_bytes(std::span(few)));
  CHECK(content.compare(4001, few.size(), few) == 0);
  CHECK(lseek(fd, 0, SEEK_CUR) == 8192);
  CHECK(fcntl(fd, F_GETFL) == flags);
  close(fd);
}

TEST_CASE_METHOD(Reading, "Short and interrupted reads are continued", "[io]") {
  const ReadMethod method = GENERATE(ReadMethod::uring_direct, ReadMethod::uring_buffered);
  force(method);
  options.threads = 1;
  std::mt19937 random(2);
  options.faults.alter_result = [&](ReadMethod, std::uint64_t, long result) -> long {
    const long cut = 4097 + static_cast<long>(random() % 300'000);
    return random() % 16 == 0 ? (cut % 2 == 0 ? -EINTR : -EAGAIN) : std::min(result, cut);
  };
  CHECK(read().method == method);
}

TEST_CASE_METHOD(Reading, "A method that fails half-way leaves the rest to the next", "[io]") {
  need_direct_reads();
  const long refusal = GENERATE(-EINVAL, -EAGAIN, 0);
  const ReadMethod last_broken = GENERATE(ReadMethod::uring_direct, ReadMethod::uring_buffered);
  options.faults.alter_result = [&](ReadMethod method, std::uint64_t offset, long result) {
    return method <= last_broken && offset > 9'000'000 ? refusal : result;
  };
  const io::ReadReport report = read();
  CHECK(static_cast<int>(report.method) == static_cast<int>(last_broken) + 1);
  CHECK_THAT(report.fallback, ContainsSubstring(std::string(name(last_broken)) + " reads"));
}

TEST_CASE_METHOD(Reading, "A disk fault or a forbidden fall-back is an error", "[io]") {
  need_direct_reads();
  options.faults.alter_result = [](ReadMethod, std::uint64_t offset, long result) {
    return offset == 4096 ? -EIO : result;
  };
  check_fails(Code::io_failed, "at offset 4096: Input/output error", [&] { read(); });
  force(ReadMethod::pread);
  options.require_io_uring = true;
  check_fails(Code::fallback_refused, "io_uring is unavailable", [&] { read(); });
}

TEST_CASE_METHOD(Reading, "A file that shrinks while it is open is truncated", "[io]") {
  force(each_method());
  const File file(path);
  std::filesystem::resize_file(path, content.size() - 5000);
  check_fails(Code::srs_truncated, "shrank", [&] { read(file); });
}

TEST_CASE_METHOD(Reading, "Progress adds up, and a refusal or an exception stops the read",
                 "[io]") {
  force(each_method());
  std::vector<std::uint64_t> left;
  options.progress = [&](std::uint64_t done, std::uint64_t total) {
    left.push_back(total - done);
    return true;
  };
  read();
  REQUIRE(std::ranges::is_sorted(left, std::greater()));
  CHECK(left.back() == 0);

  std::atomic<std::size_t> calls = 0;
  options.progress = [&](auto, auto) { return ++calls == 0; };
  check_fails(Code::cancelled, "cancelled", [&] { read(); });
  CHECK(calls <= options.threads);

  const auto refuse = [](const io::Piece&) { throw std::domain_error("off the curve"); };
  CHECK_THROWS_AS(io::read_ranges(File(path), ranges, refuse, options), std::domain_error);
}

}  // namespace
}  // namespace sealant::test
