// The file of prepared bases: a little-endian Header in 4,096 bytes, the set of bit rows if there
// are any, then the points of l and of h as they are in memory. Each section has a CRC-32.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "io/base/system.h"
#include "io/reader.h"
#include "prover/params_file.h"
#include "prover/prepared/circuit_rows.h"

namespace sealant::prover::prepared {

inline constexpr std::array kReplaced = {Query::h, Query::l};

/// The file cannot be used, and its source can. `what()` names it, the cause and the remedy.
class Unusable : public Error {
 public:
  Unusable(const std::string& path, const std::string& cause);
};

/// What the bases were made from. Two set-ups differ in all of these points, so that a file is
/// matched with its source at once, without hashing that.
struct Source {
  SrsSizes sizes;
  std::array<std::byte, 4 * sizeof(G1Affine)> ends_of_h_and_l{};

  static Source of(const ParamsFile& file);
  bool operator==(const Source&) const = default;
};

/// The CRC-32 of a run of bytes.
struct Crc {
  Crc() = default;
  explicit Crc(std::span<const std::byte> run);

  void append(const Crc& next);
  bool operator==(const Crc&) const = default;

  std::uint32_t value = 0;
  std::uint64_t bytes = 0;
};

/// How far a file has come. The first three make the vectors of prover/prepared/prepare.h.
enum class Step : std::uint32_t { for_h, for_b, for_c, check, whole };

/// What an unfinished file has in the place of for_c.
enum class Stored : std::uint32_t { nothing, derivative, for_c };

/// The vectors of scalars that share the place of for_c while that is not in use.
enum class Scalars : std::uint8_t { derivative, of_check };

/// How far an unfinished file's SourceSum has come.
struct SavedSum {
  std::uint64_t seed = 0;
  G1Affine sum{};
  std::uint32_t terms = 0;
  std::uint32_t crc = 0;  ///< Of the rest, and of the source's identity.
};

struct Header {
  static constexpr std::uint64_t kBytes = 4096;

  std::array<char, 8> magic = {'S', 'L', 'N', 'T', 'P', 'R', 'E', 'P'};
  std::uint32_t version = 1;
  Step step = Step::for_h;
  /// Of an unfinished file: the stages of this step that are saved. `h_crc` is then of its vector.
  std::uint32_t stages = 0;
  std::uint32_t rows = 0;
  std::uint32_t bit_rows = 0;
  std::uint32_t bit_rows_crc = 0;
  std::uint32_t l_crc = 0;
  std::uint32_t h_crc = 0;
  Source source;
  Stored stored = Stored::nothing;
  SavedSum source_sum;

  [[nodiscard]] std::size_t bit_row_words() const;
  /// An unfinished file's h has room for the vector of each step.
  [[nodiscard]] std::uint32_t points(Query query) const;
  [[nodiscard]] std::uint32_t crc(Query query) const { return query == Query::h ? h_crc : l_crc; }
  /// The index in h at which a step's vector starts.
  [[nodiscard]] std::size_t first_of(Step vector) const;
  /// Of a section's point.
  [[nodiscard]] std::uint64_t offset(Query query, std::size_t index = 0) const;
  [[nodiscard]] std::uint64_t file_bytes() const { return offset(Query::h, points(Query::h)); }
};
static_assert(sizeof(Header) == 560);

/// A whole file.
class File {
 public:
  /// Nothing if there is no such file. Throws Unusable.
  static std::optional<File> open(const std::string& path, const ParamsFile& source);

  [[nodiscard]] const Header& header() const { return header_; }
  [[nodiscard]] const io::File& file() const { return file_; }
  /// Runs `read`, and throws Unusable in place of what goes wrong with reading.
  void reading(const std::function<void()>& read) const;
  /// For a section that does not have its checksum.
  [[nodiscard]] Unusable damaged(Query query) const;
  /// Throws Unusable.
  [[nodiscard]] std::vector<std::uint64_t> load_bit_rows() const;

 private:
  File(io::File file, const Header& header) : file_(std::move(file)), header_(header) {}

  io::File file_;
  Header header_;
};

/// A file in the making, under the name `path`.partial. It goes on from an earlier one's state.
class PartialFile {
 public:
  /// Throws io_failed at once if the disk has too little room, and in_use if another process has
  /// the file.
  PartialFile(std::string path, const Source& source, std::uint32_t rows,
              std::span<const std::uint64_t> bit_rows);

  [[nodiscard]] const Header& header() const { return header_; }

  /// On any thread.
  void read(Query query, std::size_t first, std::span<G1Affine> points) const;
  void read(Step vector, std::size_t first, std::span<G1Affine> points) const {
    read(Query::h, fresh_.first_of(vector) + first, points);
  }
  void write(Query query, std::size_t first, std::span<const G1Affine> points) const;

  /// Waits for what was written. Call it often, so that no call takes long.
  void flush() const;

  /// Keeps the vector of the present step after so many stages. It overwrites the last ones, so a
  /// checkpoint that throws loses the whole step.
  void save(std::uint32_t stages, std::span<const G1Affine> points, const Checkpoint& checkpoint);
  /// The saved stages and their points. Zero if there are none, or if they were cut off.
  std::uint32_t restore(std::span<G1Affine> points, const Checkpoint& checkpoint) const;
  /// Records that the steps before this one are complete.
  void begin(Step step);
  /// Records that all of for_c is saved.
  void end_for_c();

  /// Records that the scalars of differentiate_bit_rows() are written.
  void end_derivative();
  void save(const SavedSum& sum);

  /// On any thread, also during a save. They last until the step for_c begins.
  void write(Scalars vector, std::size_t first, std::span<const Fr> values,
             const Checkpoint& checkpoint) const;
  void read(Scalars vector, std::size_t first, std::span<Fr> values) const;

  /// Takes the checksums, has `check` judge the points, and gives the file its name.
  void finish(const std::function<void()>& check, const Checkpoint& checkpoint);
  void remove() const;

 private:
  [[nodiscard]] std::uint32_t crc_of(Query query, std::size_t points,
                                     const Checkpoint& checkpoint) const;
  [[nodiscard]] std::uint64_t offset(Scalars vector, std::size_t index) const;
  void start();
  void write_header(const Header& header);

  std::string path_;
  std::string partial_path_;
  Fd fd_;
  io::File reader_;
  const Header fresh_;  ///< Never written to, so that any thread may ask it for an offset.
  Header header_;
};

}  // namespace sealant::prover::prepared
