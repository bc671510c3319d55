#include "prover/srs.h"

#include <algorithm>
#include <format>
#include <optional>

#include "io/reader.h"
#include "prover/parallel.h"
#include "prover/params_file.h"
#include "prover/prepared/file.h"
#include "prover/srs_builder.h"

namespace sealant::prover {
namespace {

/// With prepared bases, those take the place of the file's h and l.
std::shared_ptr<Srs> load(const ParamsFile& source, const prepared::File* bases, Platform& platform,
                          const LoadOptions& options) {
  VerifyingKey vk = source.key();
  PerQuery<std::uint32_t> points = source.sizes.points();
  std::vector<std::uint64_t> bit_rows;
  if (bases != nullptr) {
    bit_rows = bases->load_bit_rows();
    for (const Query query : prepared::kReplaced) points[query] = bases->points(query);
  }
  SrsBuilder builder(source.sizes, points, platform);

  std::uint64_t done = 0;
  std::uint64_t total = 0;
  for (const Query query : kQueries) total += builder.bytes(query).size();
  const io::ReadOptions read_options{.require_io_uring = options.require_io_uring,
                                     .progress = [&](std::uint64_t more, std::uint64_t /*of*/) {
                                       return !options.progress ||
                                              options.progress(done + more, total);
                                     }};

  std::vector<Query> queries;
  std::vector<io::ReadRange> ranges;
  for (const Query query : kQueries) {
    if (bases != nullptr && std::ranges::count(prepared::kReplaced, query) != 0) {
      bases->load(query, builder, read_options);
      done += builder.bytes(query).size();
    } else {
      queries.push_back(query);
      ranges.push_back({source.layout[query].offset, builder.bytes(query)});
    }
  }
  const auto on_piece = [&](const io::Piece& piece) {
    const Query query = queries[piece.range];
    const auto bad = builder.filled(query, piece.offset, piece.bytes.size());
    if (bad) throw bad_point(source.file, source.layout[query], *bad);
  };
  const io::ReadReport report = io::read_ranges(source.file, ranges, on_piece, read_options);
  source.require_unchanged();

  std::shared_ptr<Srs> srs = builder.finish(std::move(vk));
  srs->prepared = bases != nullptr;
  srs->bit_rows = std::move(bit_rows);
  srs->insecure = source.layout.insecure;
  srs->read_method = io::name(report.method);
  srs->fallback = report.fallback;
  return srs;
}

}  // namespace

SrsSizes read_srs_sizes(int fd, const std::string& label) { return ParamsFile(fd, label).sizes; }

std::shared_ptr<const Srs> load_srs(int fd, const std::string& label, Platform& platform,
                                    const LoadOptions& options) {
  const ParamsFile source(fd, label);
  std::string problem;
  try {
    if (const auto bases = prepared::File::open(options.prepared_path, source)) {
      return load(source, &*bases, platform, options);
    }
  } catch (const prepared::Unusable& unusable) {
    problem = unusable.what();
  }
  const std::shared_ptr<Srs> srs = load(source, nullptr, platform, options);
  srs->prepared_problem = problem;
  return srs;
}

VerifyingKey load_verifying_key(int fd, const std::string& label) {
  const io::File file(fd, label);
  VerifyingKey vk = read_key(file, io::read_key_layout(file));
  require_ic_in_subgroup(file, vk);
  return vk;
}

void check_srs_points(int fd, const std::string& label, const Progress& progress) {
  const ParamsFile source(fd, label);
  require_ic_in_subgroup(source.file, source.key());

  // Round by round, so that the disk sees one run of reads.
  const std::size_t round = thread_count() << 14;
  std::vector<G1Affine> g1(round);
  std::vector<G2Affine> g2(round);
  std::uint64_t done = source.layout.ic.bytes();
  for (const Query query : kQueries) {
    for (std::size_t first = 0; first < source.layout[query].count; first += round) {
      const std::size_t count = std::min(round, source.layout[query].count - first);
      if (group_of(query) == Group::g1) {
        source.read(query, first, std::span(g1).first(count));
      } else {
        source.read(query, first, std::span(g2).first(count));
      }
      done += count * point_bytes(query);
      if (progress && !progress(done, source.sizes.bytes())) {
        throw Error(Code::cancelled, std::format("the check of {} was cancelled.", label));
      }
    }
  }
  source.require_unchanged();
}

}  // namespace sealant::prover
