#include "agent/srs/cache_folder.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>

#include "io/direct.h"
#include "io/reader.h"
#include "io/service/log.h"
#include "prover/filecoin/circuit_rows.h"
#include "prover/host_memory.h"

namespace sealant::agent {
namespace {

namespace fs = std::filesystem;

/// For so long, a preparation that was stopped can go on from its unfinished file.
constexpr std::chrono::days kUnfinishedLifetime(7);

constexpr std::uint64_t kSamples = 4;
constexpr std::uint64_t kSampleBytes = 96 * kMiB;

std::string unfinished_path(const std::string& folder, const filecoin::Circuit& circuit) {
  return filecoin::prepared_path(folder, circuit).string() + ".partial";
}

void remove_leftover(const std::string& path, fs::file_time_type::duration least_age = {}) {
  const Fd fd(open(path.c_str(), O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC));
  if (!fd || locked_elsewhere(fd.get(), Lock::write)) return;
  std::error_code ignored;
  if (fs::file_time_type::clock::now() - fs::last_write_time(path, ignored) < least_age) return;
  if (fs::remove(path, ignored)) log::info("deleted {}, which nothing uses", path);
}

double seconds_to_read(const io::File& file, const io::ReadRange& range) {
  const Nanoseconds start = monotonic_ns();
  io::read_ranges(file, {&range, 1}, {}, {.faults = {.ignore_page_cache = true}});
  return static_cast<double>(monotonic_ns() - start) / kSecond;
}

}  // namespace

CacheDisk look_at_cache_disk(const std::string& folder, const SrsFile& source) {
  std::error_code not_made;
  fs::create_directories(folder, not_made);
  struct statfs system{};
  struct stat status{};
  if (not_made || access(folder.c_str(), W_OK | X_OK) != 0 ||
      statfs(folder.c_str(), &system) != 0 || stat(folder.c_str(), &status) != 0) {
    const std::error_code cause =
        not_made ? not_made : std::error_code(errno, std::generic_category());
    return {.problem = folder + " cannot be written to (" + cause.message() + ")"};
  }
  const auto block_bytes = static_cast<std::uint64_t>(system.f_frsize);
  CacheDisk disk{.total_bytes = system.f_blocks * block_bytes,
                 .free_bytes = system.f_bavail * block_bytes,
                 .in_ram = system.f_type == TMPFS_MAGIC,
                 .holds_the_params = status.st_dev == source.file->identity().device};
  // After the free room: a file that is made in between then does not make the disk look full.
  if (stat(unfinished_path(folder, *source.circuit).c_str(), &status) == 0) {
    disk.unfinished_bytes = static_cast<std::uint64_t>(status.st_blocks) * S_BLKSIZE;
  }
  return disk;
}

DiskSpeeds measure_disks(const std::string& folder, const SrsFile& source) {
  std::string path = folder + "/probe-XXXXXX";
  const Fd probe(mkostemp(path.data(), O_CLOEXEC));
  if (!probe) throw system_error("cannot write to " + folder);
  unlink(path.c_str());

  const std::uint64_t stride = io::align_down(source.file->size() / kSamples);
  const prover::HostMemory memory(std::min(stride, kSampleBytes));
  const std::span<std::byte> sample = memory.bytes();
  std::ranges::fill(sample, std::byte{0});
  const auto bytes = static_cast<double>(sample.size());

  // Seals may be reading the parameters, so their best sample counts.
  DiskSpeeds speeds;
  for (std::uint64_t i = 0; i < kSamples; ++i) {
    const double seconds = seconds_to_read(*source.file, {i * stride, sample});
    speeds.params = std::max(speeds.params, bytes / seconds);
    write_at(probe.get(), i * sample.size(), sample, path);
  }
  if (fdatasync(probe.get()) != 0) throw system_error("cannot write to " + folder);
  posix_fadvise(probe.get(), 0, 0, POSIX_FADV_DONTNEED);

  const io::File written(probe.get(), path);
  double seconds = 0;
  for (std::uint64_t i = 0; i < kSamples; ++i) {
    seconds += seconds_to_read(written, {i * sample.size(), sample});
  }
  speeds.cache = kSamples * bytes / seconds;
  return speeds;
}

void remove_unfinished(const std::string& folder, const filecoin::Circuit& circuit) {
  remove_leftover(unfinished_path(folder, circuit));
}

void sweep_cache_folder(const std::string& folder) {
  for (const filecoin::Circuit& circuit : filecoin::all_circuits()) {
    remove_leftover(filecoin::prepared_path(folder, circuit).string() + ".rejected");
    remove_leftover(unfinished_path(folder, circuit), kUnfinishedLifetime);
  }
}

}  // namespace sealant::agent
