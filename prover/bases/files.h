// Reads an SRS's points from its `.params` file, and from its prepared file if it has one.
#pragma once

#include <chrono>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <vector>

#include "io/reader.h"
#include "prover/bases/pieces.h"
#include "prover/params_file.h"
#include "prover/prepared/file.h"

namespace sealant::prover {

/// For any thread. A read throws io_failed, srs_truncated or srs_corrupt, or prepared::Unusable
/// where the fault is the prepared file's.
class BaseFiles {
 public:
  /// What a buffer needs beyond its piece, for a read that goes straight from the disk into it.
  static constexpr std::size_t kSlackBytes = 8192;

  BaseFiles(std::shared_ptr<const ParamsFile> params, std::optional<prepared::File> prepared,
            const OpenOptions& options);

  [[nodiscard]] const PieceGrid& grid() const { return grid_; }
  [[nodiscard]] const std::string& label() const { return params_->file.label(); }
  /// Whether the file has these points as they are in memory.
  [[nodiscard]] bool decoded(Query query) const;

  /// Returns where the piece lies in `buffer`: at its start, unless that has the slack.
  std::span<std::byte> read(PieceNumber piece, std::span<std::byte> buffer, bool fill_page_cache);
  /// Reads short runs, one after the other, into `buffer`.
  void read(std::span<const BaseRange> runs, std::span<std::byte> buffer);

  /// Reads these points again, and names the first bad one.
  [[nodiscard]] std::optional<Error> find_damage(const BaseRange& range) const;
  /// For points that were bad only when they were first read.
  [[nodiscard]] Error misread(Query query) const;

  struct Report {
    std::uint64_t bytes_read = 0;
    std::optional<io::ReadReport> slowest;     ///< By its method, of all reads so far.
    std::chrono::steady_clock::time_point at;  ///< When the latest read ended.
    bool prepared_failed = false;
  };
  [[nodiscard]] Report report() const;

 private:
  [[nodiscard]] const io::File& file_of(Query query) const;
  [[nodiscard]] std::uint64_t offset_of(const BaseRange& range) const;
  void read_once(Query query, std::span<const io::ReadRange> ranges, bool fill_page_cache);
  void read_patiently(Query query, std::span<const io::ReadRange> ranges, bool fill_page_cache);
  void check_crc(PieceNumber piece, std::span<const std::byte> bytes);

  const std::shared_ptr<const ParamsFile> params_;
  const std::optional<prepared::File> prepared_;
  const PieceGrid grid_;
  const OpenOptions options_;

  mutable std::mutex mutex_;
  std::vector<std::optional<prepared::Crc>> crcs_;  ///< Of the prepared pieces read so far.
  Report report_;
};

}  // namespace sealant::prover
