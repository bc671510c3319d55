#include "prover/prepared/file.h"

#include <fcntl.h>
#include <unistd.h>
#include <zlib-ng.h>

#include <algorithm>
#include <cstdio>
#include <format>
#include <vector>

#include "io/base/text.h"
#include "prover/parallel.h"
#include "prover/values.h"

namespace sealant::prover::prepared {
namespace {

constexpr std::size_t kPointsPerPiece = io::kReadPieceBytes / sizeof(G1Affine);
/// Between two checkpoints.
constexpr std::size_t kPointsPerRound = 16 * kPointsPerPiece;
constexpr std::size_t kRoundsPerFlush = 8;
/// Enters a saved vector's checksum. What it holds between two stages depends on how they compute,
/// so a vector that other stages left must be made again.
constexpr std::uint32_t kKindOfStages = 1;

/// Calls `move(first, count)` for each piece of so many points, and sums what it returns.
template <class Move>
std::uint32_t move_pieces(std::size_t points, const Checkpoint& checkpoint, const Move& move) {
  std::vector<Crc> crcs(divide_up(points, kPointsPerPiece));
  for (std::size_t round = 0; round < points; round += kPointsPerRound) {
    checkpoint(0);
    const std::size_t count = std::min(kPointsPerRound, points - round);
    parallel_ranges(count, kPointsPerPiece, [&](std::size_t begin, std::size_t end) {
      const auto piece = move(round + begin, end - begin);
      crcs[(round + begin) / kPointsPerPiece] = Crc(std::as_bytes(std::span(piece)));
    });
  }
  Crc whole;
  for (const Crc& crc : crcs) whole.append(crc);
  return whole.value;
}

Header read_header(const io::File& file) {
  Header header{.magic = {}};
  if (file.size() >= Header::kBytes) file.read(0, std::as_writable_bytes(std::span(&header, 1)));
  return header;
}

/// What keeps a header from being one for this source; empty if nothing does.
std::string fault_of(const Header& header, const Source& source) {
  const Header ours;
  if (header.magic != ours.magic) return "is no file of prepared bases";
  if (header.version != ours.version) {
    return std::format("has format {}, and this version reads {}", header.version, ours.version);
  }
  if (header.source != source) return "was made from other parameters";
  if (header.step > Step::whole || header.rows > source.sizes.h) return "has a damaged header";
  return {};
}

/// Runs `read`, and blames the prepared file for what goes wrong with reading.
template <class Read>
auto reading_from(const std::string& path, const Read& read) {
  try {
    return read();
  } catch (const Error& error) {
    if (error.code() != Code::io_failed && error.code() != Code::srs_truncated) throw;
    const std::string_view message = error.what();
    throw Unusable(path, std::format("cannot be read ({})", message.substr(0, message.find(". "))));
  }
}

}  // namespace

Unusable::Unusable(const std::string& path, const std::string& cause)
    : Error(Code::srs_corrupt,
            std::format("{} {}, so it is passed over. Run `sealant params prepare` again.",
                        printable(path), cause)) {}

Crc::Crc(std::span<const std::byte> run)
    : value(zng_crc32_z(0, reinterpret_cast<const std::uint8_t*>(run.data()), run.size())),
      bytes(run.size()) {}

void Crc::append(const Crc& next) {
  value = zng_crc32_combine(value, next.value, static_cast<z_off64_t>(next.bytes));
  bytes += next.bytes;
}

Source Source::of(const ParamsFile& file) {
  Source source{file.sizes};
  std::span<std::byte> rest = source.ends_of_h_and_l;
  for (const Query query : kReplaced) {
    const io::Section& section = file.layout[query];
    if (section.count == 0) continue;
    for (const std::uint64_t offset : {section.offset, section.end() - sizeof(G1Affine)}) {
      file.file.read(offset, rest.first(sizeof(G1Affine)));
      rest = rest.subspan(sizeof(G1Affine));
    }
  }
  return source;
}

std::size_t Header::bit_row_words() const {
  return bit_rows == 0 ? 0 : divide_up(source.sizes.domain(), 64);
}

std::uint32_t Header::points(Query query) const {
  if (query == Query::l) return source.sizes.ic + source.sizes.l;
  return step == Step::whole ? rows : (bit_rows == 0 ? 2 : 3) * source.sizes.domain();
}

std::size_t Header::first_of(Step vector) const {
  const std::size_t place = vector == Step::for_h ? 0 : vector == Step::for_c ? 1 : 2;
  return place * source.sizes.domain();
}

std::uint64_t Header::offset(Query query, std::size_t index) const {
  const std::uint64_t first =
      kBytes * (1 + divide_up(bit_row_words() * sizeof(std::uint64_t), kBytes));
  return first + (((query == Query::l ? 0 : points(Query::l)) + index) * sizeof(G1Affine));
}

std::optional<File> File::open(const std::string& path, const ParamsFile& source) {
  if (access(path.c_str(), F_OK) != 0 && errno == ENOENT) return std::nullopt;
  io::File file = reading_from(path, [&] { return io::File(std::filesystem::path(path)); });
  const Header header = reading_from(path, [&] { return read_header(file); });
  if (const std::string fault = fault_of(header, Source::of(source)); !fault.empty()) {
    throw Unusable(path, fault);
  }
  if (header.step != Step::whole) throw Unusable(path, "is unfinished");
  if (file.size() != header.file_bytes()) {
    throw Unusable(path,
                   std::format("has {} bytes in place of {}", file.size(), header.file_bytes()));
  }
  return File(std::move(file), header);
}

void File::reading(const std::function<void()>& read) const { reading_from(file_.label(), read); }

Unusable File::damaged(Query query) const {
  return {file_.label(), std::format("is damaged in section \"{}\"", name(query))};
}

std::vector<std::uint64_t> File::load_bit_rows() const {
  std::vector<std::uint64_t> words(header_.bit_row_words());
  const std::span<std::byte> bytes = std::as_writable_bytes(std::span(words));
  reading([&] { file_.read(Header::kBytes, bytes); });
  if (Crc(bytes).value != header_.bit_rows_crc) {
    throw Unusable(file_.label(), "is damaged in its set of rows");
  }
  return words;
}

PartialFile::PartialFile(std::string path, const Source& source, std::uint32_t rows,
                         std::span<const std::uint64_t> bit_rows)
    : path_(std::move(path)),
      partial_path_(path_ + ".partial"),
      fd_(open_file(partial_path_, O_RDWR | O_CREAT | O_NOFOLLOW, 0666)),
      reader_(fd_.get(), printable(partial_path_)),
      fresh_{.rows = rows,
             .bit_rows = static_cast<std::uint32_t>(count_bits(bit_rows)),
             .bit_rows_crc = Crc(std::as_bytes(bit_rows)).value,
             .source = source},
      header_(read_header(reader_)) {
  if (!try_lock_description(fd_.get())) {
    throw Error(Code::in_use,
                std::format("another process is writing {}. Wait for it to end.", reader_.label()));
  }
  const bool goes_on = fault_of(header_, source).empty() && header_.step != Step::whole &&
                       header_.rows == rows && header_.bit_rows == fresh_.bit_rows &&
                       header_.bit_rows_crc == fresh_.bit_rows_crc &&
                       reader_.size() == fresh_.file_bytes();
  if (!goes_on) start();
  write_at(fd_.get(), Header::kBytes, std::as_bytes(bit_rows), reader_.label());
}

void PartialFile::start() {
  const int number =
      ftruncate(fd_.get(), 0) != 0 ? errno : allocate(fd_.get(), fresh_.file_bytes());
  if (number != 0) {
    remove();
    throw system_error(std::format("Cannot make room for the {} of {}",
                                   format_bytes(fresh_.file_bytes()), reader_.label()),
                       number);
  }
  write_header(fresh_);
}

void PartialFile::read(Query query, std::size_t first, std::span<G1Affine> points) const {
  parallel_ranges(points.size(), kPointsPerPiece, [&](std::size_t begin, std::size_t end) {
    reader_.read(fresh_.offset(query, first + begin),
                 std::as_writable_bytes(points.subspan(begin, end - begin)));
  });
}

void PartialFile::write(Query query, std::size_t first, std::span<const G1Affine> points) const {
  write_at(fd_.get(), fresh_.offset(query, first), std::as_bytes(points), reader_.label());
}

void PartialFile::flush() const {
  if (fdatasync(fd_.get()) != 0) throw system_error("Cannot write " + reader_.label());
}

/// The points that it describes reach the disk first.
void PartialFile::write_header(const Header& header) {
  flush();
  write_at(fd_.get(), 0, std::as_bytes(std::span(&header, 1)), reader_.label());
  flush();
  header_ = header;
}

void PartialFile::save(std::uint32_t stages, std::span<const G1Affine> points,
                       const Checkpoint& checkpoint) {
  Header header = header_;
  header.stages = stages;
  std::size_t rounds = 0;
  const Checkpoint between = [&](double done) {
    if (++rounds % kRoundsPerFlush == 0) flush();
    checkpoint(done);
  };
  header.h_crc = move_pieces(points.size(), between, [&](std::size_t first, std::size_t count) {
    write(Query::h, header.first_of(header.step) + first, points.subspan(first, count));
    return points.subspan(first, count);
  });
  header.h_crc ^= kKindOfStages;
  write_header(header);
}

std::uint32_t PartialFile::restore(std::span<G1Affine> points, const Checkpoint& checkpoint) const {
  if (header_.stages == 0) return 0;
  const std::uint32_t crc =
      move_pieces(points.size(), checkpoint, [&](std::size_t first, std::size_t count) {
        read(header_.step, first, points.subspan(first, count));
        return points.subspan(first, count);
      });
  return (crc ^ kKindOfStages) == header_.h_crc ? header_.stages : 0;
}

void PartialFile::begin(Step step) {
  Header header = header_;
  header.step = step;
  header.stages = header.h_crc = 0;
  if (step >= Step::for_c) header.stored = Stored::nothing;
  write_header(header);
}

void PartialFile::end_for_c() {
  Header header = header_;
  header.stages = header.h_crc = 0;
  header.stored = Stored::for_c;
  write_header(header);
}

void PartialFile::end_derivative() {
  Header header = header_;
  header.stored = Stored::derivative;
  write_header(header);
}

void PartialFile::save(const SavedSum& sum) {
  Header header = header_;
  header.source_sum = sum;
  write_header(header);
}

std::uint64_t PartialFile::offset(Scalars vector, std::size_t index) const {
  const std::size_t first = static_cast<std::size_t>(vector) * fresh_.source.sizes.domain();
  return fresh_.offset(Query::h, fresh_.first_of(Step::for_c)) + ((first + index) * sizeof(Fr));
}

void PartialFile::write(Scalars vector, std::size_t first, std::span<const Fr> values,
                        const Checkpoint& checkpoint) const {
  constexpr std::size_t kAtOnce = kRoundsPerFlush * kPointsPerRound * sizeof(G1Affine) / sizeof(Fr);
  for (std::size_t done = 0; done < values.size(); done += kAtOnce) {
    checkpoint(0);
    const auto some = values.subspan(done, std::min(kAtOnce, values.size() - done));
    write_at(fd_.get(), offset(vector, first + done), std::as_bytes(some), reader_.label());
    flush();
  }
}

void PartialFile::read(Scalars vector, std::size_t first, std::span<Fr> values) const {
  reader_.read(offset(vector, first), std::as_writable_bytes(values));
}

std::uint32_t PartialFile::crc_of(Query query, std::size_t points,
                                  const Checkpoint& checkpoint) const {
  return move_pieces(points, checkpoint, [&](std::size_t first, std::size_t count) {
    std::vector<G1Affine> piece(count);
    read(query, first, piece);
    return piece;
  });
}

void PartialFile::finish(const std::function<void()>& check, const Checkpoint& checkpoint) {
  Header whole = header_;
  whole.step = Step::whole;
  whole.source_sum = {};
  whole.l_crc = crc_of(Query::l, whole.points(Query::l), checkpoint);
  whole.h_crc = crc_of(Query::h, whole.points(Query::h), checkpoint);
  check();
  if (ftruncate(fd_.get(), static_cast<off_t>(whole.file_bytes())) != 0) {
    throw system_error("Cannot write " + reader_.label());
  }
  write_header(whole);
  if (std::rename(partial_path_.c_str(), path_.c_str()) != 0) {
    throw system_error("Cannot write " + printable(path_));
  }
}

void PartialFile::remove() const { unlink(partial_path_.c_str()); }

}  // namespace sealant::prover::prepared
