// Fills memory from a large file as fast as its storage allows, decoding as it goes.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <string_view>

#include "io/file.h"

namespace sealant::io {

/// Pieces start at multiples of this within their range, so they hold whole points and pages.
inline constexpr std::size_t kReadPieceBytes = std::size_t{3} << 20;

/// `destination.size()` bytes from `offset`. Neither needs any alignment.
struct ReadRange {
  std::uint64_t offset = 0;
  std::span<std::byte> destination;
};

/// A part of one range's destination that has been filled.
struct Piece {
  std::size_t range = 0;   ///< Index of the range.
  std::size_t offset = 0;  ///< Within the range.
  std::span<std::byte> bytes;
};

/// The fastest comes first.
enum class ReadMethod : std::uint8_t { page_cache, uring_direct, uring_buffered, pread };

/// "page cache", "io_uring direct", "io_uring buffered" or "pread".
std::string_view name(ReadMethod method);

/// Lets tests play a system that refuses or cuts short what the reader asks for.
struct ReadFaults {
  bool ignore_page_cache = false;
  int direct_open_errno = 0;
  int uring_setup_errno = 0;
  /// Gets each finished read's result (a byte count or -errno) and returns the one to act on.
  std::function<long(ReadMethod, std::uint64_t offset, long result)> alter_result;
};

struct ReadOptions {
  unsigned threads = 0;           ///< 0: one for each core that this process may use.
  unsigned reads_in_flight = 48;  ///< Over all threads: 144 MiB keep an NVMe array busy.
  bool fill_page_cache = false;   ///< Does not try O_DIRECT.
  bool require_io_uring = false;  ///< Throws fallback_refused rather than use pread.
  Progress progress;
  ReadFaults faults;
};

struct ReadReport {
  ReadMethod method = ReadMethod::page_cache;  ///< The slowest one that was used.
  std::string fallback;                        ///< Why a faster one was not; empty if none failed.
};

/// Fills every range, and calls `on_piece` once for each piece: on many threads at once, in no
/// order, while the piece is still in that core's cache and other reads are in flight. It may
/// rewrite the piece. If it throws, the work stops and the exception comes out of this call.
///
/// A file in the page cache is copied from there. Any other is read with io_uring and O_DIRECT,
/// else with io_uring through the page cache, else with pread. Nothing is written to a destination
/// after this returns. Throws srs_truncated, io_failed, cancelled or fallback_refused.
ReadReport read_ranges(const File& file, std::span<const ReadRange> ranges,
                       const std::function<void(const Piece&)>& on_piece,
                       const ReadOptions& options = {});

/// Why this process cannot read with io_uring, and the remedy. Empty if it can.
std::string io_uring_problem();

}  // namespace sealant::io
