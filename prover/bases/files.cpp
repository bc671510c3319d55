#include "prover/bases/files.h"

#include <fcntl.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <format>
#include <thread>

#include "io/direct.h"
#include "prover/bases/store.h"
#include "prover/parallel.h"

namespace sealant::prover {
namespace {

using namespace std::chrono_literals;

/// After each failed read. A network disk often answers the next one.
constexpr std::array kPauses = {50ms, 250ms, 1250ms};

PerQuery<std::uint32_t> points_of(const ParamsFile& params,
                                  const std::optional<prepared::File>& prepared) {
  PerQuery<std::uint32_t> points = params.sizes.points();
  for (const Query query : prepared::kReplaced) {
    if (prepared) points[query] = prepared->header().points(query);
  }
  return points;
}

}  // namespace

BaseFiles::BaseFiles(std::shared_ptr<const ParamsFile> params,
                     std::optional<prepared::File> prepared, const OpenOptions& options)
    : params_(std::move(params)),
      prepared_(std::move(prepared)),
      grid_(points_of(*params_, prepared_), options.piece_bytes),
      options_(options),
      crcs_(grid_.pieces()) {}

bool BaseFiles::decoded(Query query) const {
  return prepared_ && std::ranges::count(prepared::kReplaced, query) != 0;
}

const io::File& BaseFiles::file_of(Query query) const {
  return decoded(query) ? prepared_->file() : params_->file;
}

std::uint64_t BaseFiles::offset_of(const BaseRange& range) const {
  if (decoded(range.query)) return prepared_->header().offset(range.query, range.first);
  return params_->layout[range.query].offset +
         (std::uint64_t{range.first} * point_bytes(range.query));
}

std::span<std::byte> BaseFiles::read(PieceNumber piece, std::span<std::byte> buffer,
                                     bool fill_page_cache) {
  const BaseRange& range = grid_.range(piece);
  const std::uint64_t offset = offset_of(range);
  std::uint64_t begin = offset;
  std::uint64_t end = offset + range.bytes();
  if (buffer.size() >= range.bytes() + kSlackBytes) {
    begin = io::align_down(begin);
    end = std::min(io::align_up(end), file_of(range.query).size());
  }
  const io::ReadRange whole{begin, buffer.first(end - begin)};
  read_patiently(range.query, {&whole, 1}, fill_page_cache);
  const std::span<std::byte> bytes = buffer.subspan(offset - begin, range.bytes());
  if (decoded(range.query)) check_crc(piece, bytes);
  if (options_.consumes_file) {
    fallocate(params_->file.fd(), FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE,
              static_cast<off_t>(offset), static_cast<off_t>(range.bytes()));
  }
  return bytes;
}

void BaseFiles::read(std::span<const BaseRange> runs, std::span<std::byte> buffer) {
  std::vector<io::ReadRange> ranges;
  for (const BaseRange& run : runs) {
    ranges.push_back({offset_of(run), buffer.first(run.bytes())});
    buffer = buffer.subspan(run.bytes());
  }
  if (!runs.empty()) read_patiently(runs.front().query, ranges, false);
}

void BaseFiles::read_patiently(Query query, std::span<const io::ReadRange> ranges,
                               bool fill_page_cache) {
  const auto read = [&] {
    for (const auto pause : kPauses) {
      try {
        read_once(query, ranges, fill_page_cache);
        return;
      } catch (const Error& error) {
        if (error.code() != Code::io_failed) throw;
      }
      std::this_thread::sleep_for(pause);
    }
    read_once(query, ranges, fill_page_cache);
  };
  if (decoded(query)) {
    try {
      prepared_->reading(read);
    } catch (const prepared::Unusable&) {
      const std::scoped_lock lock(mutex_);
      report_.prepared_failed = true;
      throw;
    }
  } else {
    read();
    if (!options_.consumes_file) params_->require_unchanged();
  }
}

void BaseFiles::read_once(Query query, std::span<const io::ReadRange> ranges,
                          bool fill_page_cache) {
  // A store's readers share the cores, and keep 48 requests with the disk among them.
  const io::ReadOptions options{
      .threads = static_cast<unsigned>(divide_up(thread_count(), BaseStore::kReaders)),
      .reads_in_flight = 48 / BaseStore::kReaders,
      .fill_page_cache = fill_page_cache,
      .require_io_uring = options_.require_io_uring,
      .faults = options_.faults ? *options_.faults : io::ReadFaults{}};
  io::ReadReport report = io::read_ranges(file_of(query), ranges, {}, options);
  const std::scoped_lock lock(mutex_);
  for (const io::ReadRange& range : ranges) report_.bytes_read += range.destination.size();
  std::optional<io::ReadReport>& slowest = report_.slowest;
  const bool is_slower = !slowest || report.method > slowest->method ||
                         (report.method == slowest->method && !report.fallback.empty());
  if (is_slower) slowest = std::move(report);
  report_.at = std::chrono::steady_clock::now();
}

/// The file has a checksum for each section. A proof reads all of a section before it ends, so the
/// piece that completes one shows any damage in time. Later reads must equal the first.
void BaseFiles::check_crc(PieceNumber piece, std::span<const std::byte> bytes) {
  const prepared::Crc crc(bytes);
  const Query query = grid_.range(piece).query;
  const std::scoped_lock lock(mutex_);
  const bool as_before = std::exchange(crcs_[piece], crc).value_or(crc) == crc;
  prepared::Crc whole;
  for (const PieceNumber each : grid_.pieces_of(grid_.section(query))) {
    whole.append(crcs_[each].value_or(prepared::Crc()));
  }
  const bool complete = whole.bytes == grid_.section(query).bytes();
  if (as_before && (!complete || whole.value == prepared_->header().crc(query))) return;
  report_.prepared_failed = true;
  throw prepared_->damaged(query);
}

std::optional<Error> BaseFiles::find_damage(const BaseRange& range) const {
  const auto read_again = [&]<class Affine>(std::vector<Affine> points) {
    params_->read(range.query, range.first, std::span(points));
  };
  try {
    params_->require_unchanged();
    if (group_of(range.query) == Group::g1) {
      read_again(std::vector<G1Affine>(range.count));
    } else {
      read_again(std::vector<G2Affine>(range.count));
    }
  } catch (const Error& error) {
    return error;
  }
  return std::nullopt;
}

Error BaseFiles::misread(Query query) const {
  return {Code::io_failed,
          std::format("points of section \"{}\" of {} arrived damaged, and are sound when read "
                      "again. Test this machine's disk and memory.",
                      name(query), params_->file.label())};
}

BaseFiles::Report BaseFiles::report() const {
  const std::scoped_lock lock(mutex_);
  return report_;
}

}  // namespace sealant::prover
