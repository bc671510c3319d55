#include "prover/srs.h"

#include <algorithm>
#include <array>
#include <format>

#include "io/params_layout.h"
#include "io/reader.h"
#include "prover/file_errors.h"
#include "prover/group.h"
#include "prover/parallel.h"
#include "prover/srs_builder.h"

namespace sealant::prover {
namespace {

constexpr std::string_view kRemedy = "Fetch the file again, then run `sealant params check`.";
constexpr std::size_t kPointsPerRead = 8192;

Error corrupt(const io::File& file, std::string_view cause) {
  return {Code::srs_corrupt, std::format("{} is damaged: {}. {}", file.label(), cause, kRemedy)};
}

Error bad_point(const io::File& file, const io::Section& section, std::size_t index) {
  const std::uint64_t offset = section.offset + (index * section.point_bytes);
  std::vector<std::byte> bytes(section.point_bytes);
  file.read(offset, bytes);
  const bool zeros = std::ranges::all_of(bytes, [](std::byte b) { return b == std::byte{0}; });
  return corrupt(file, std::format("point {} of section \"{}\", at byte {}, is {}", index,
                                   section.name, offset,
                                   zeros ? "zero-filled, as an unfinished download leaves it"
                                         : "not a point on the curve"));
}

/// Up to kPointsPerRead points of a section, from `first` on.
template <class Affine>
std::vector<Affine> read_points(const io::File& file, const io::Section& section,
                                std::size_t first) {
  std::vector<Affine> points(std::min(kPointsPerRead, section.count - first));
  const std::span<std::byte> bytes = std::as_writable_bytes(std::span(points));
  file.read(section.offset + (first * sizeof(Affine)), bytes);
  for (std::size_t i = 0; i < points.size(); ++i) {
    const auto point = decode<Affine>(&bytes[i * sizeof(Affine)]);
    if (!point) throw bad_point(file, section, first + i);
    points[i] = *point;
  }
  return points;
}

VerifyingKey read_key(const io::File& file, const io::Section& ic) {
  VerifyingKey vk;
  std::uint64_t offset = 0;
  const auto read = [&]<class Affine>(std::string_view name, Affine& point) {
    point = read_points<Affine>(file, {name, offset, 1, sizeof(Affine)}, 0).front();
    if (!in_group(point)) throw corrupt(file, std::format("{} is outside the subgroup", name));
    offset += sizeof(Affine);
  };
  read("alpha_g1", vk.alpha_g1);
  read("beta_g1", vk.beta_g1);
  read("beta_g2", vk.beta_g2);
  read("gamma_g2", vk.gamma_g2);
  read("delta_g1", vk.delta_g1);
  read("delta_g2", vk.delta_g2);
  // Memory grows with the points that are really there, whatever the count says.
  while (vk.ic.size() < ic.count) {
    const auto points = read_points<G1Affine>(file, ic, vk.ic.size());
    vk.ic.insert(vk.ic.end(), points.begin(), points.end());
  }
  return vk;
}

void require_ic_in_subgroup(const io::File& file, const VerifyingKey& vk) {
  parallel_ranges(vk.ic.size(), 64, [&](std::size_t begin, std::size_t end) {
    for (std::size_t i = begin; i < end; ++i) {
      if (in_group(vk.ic[i])) continue;
      throw corrupt(file, std::format("point {} of section \"ic\" is outside the subgroup", i));
    }
  });
}

VerifyingKey read_proving_key(const io::File& file, const io::Section& ic) {
  VerifyingKey vk = read_key(file, ic);
  if (is_identity(vk.delta_g1) || is_identity(vk.delta_g2)) {
    throw corrupt(file, "delta is the identity, so a proof would not hide its witness");
  }
  return vk;
}

SrsSizes sizes_of(const io::File& file, const io::ParamsLayout& layout) {
  const SrsSizes sizes{layout.ic.count, layout.h.count, layout.l.count, layout.a.count,
                       layout.b_g1.count};
  if (sizes.h >= 1U << kMaxLogDomain) {
    throw Error(Code::limit_exceeded,
                std::format("{} is for a domain of {} points. Sealant proves up to 2^{}: use a "
                            "smaller circuit.",
                            file.label(), std::uint64_t{sizes.h} + 1, kMaxLogDomain));
  }
  if (!sizes.fits_a_circuit()) {
    throw corrupt(file, std::format("no circuit has sections of these lengths (ic {}, h {}, l {}, "
                                    "a {}, b {})",
                                    sizes.ic, sizes.h, sizes.l, sizes.a, sizes.b));
  }
  return sizes;
}

/// In the order of kQueries.
std::array<io::Section, kQueries.size()> query_sections(const io::ParamsLayout& layout) {
  return {layout.h, layout.l, layout.a, layout.b_g1, layout.b_g2};
}

void require_unchanged(const io::File& file) {
  if (io::File(file.fd(), file.label()).identity() == file.identity()) return;
  throw Error(Code::srs_corrupt,
              std::format("{} was written to while it was read. Wait for its download or copy to "
                          "end, and try again.",
                          file.label()));
}

}  // namespace

Error srs_error(const io::FileError& error) {
  using Kind = io::FileError::Kind;
  switch (error.kind()) {
    case Kind::truncated:
      return {Code::srs_truncated, error.what()};
    case Kind::corrupt:
      return {Code::srs_corrupt, error.what()};
    case Kind::cancelled:
      return {Code::cancelled, error.what()};
    case Kind::fallback_refused:
      return {Code::fallback_refused, error.what()};
    case Kind::unreadable:
      break;
  }
  return {Code::io_failed, error.what()};
}

SrsSizes read_srs_sizes(int fd, const std::string& label) {
  return with_srs_errors([&] {
    const io::File file(fd, label);
    return sizes_of(file, io::read_params_layout(file));
  });
}

std::shared_ptr<const Srs> load_srs(int fd, const std::string& label, Platform& platform,
                                    const LoadOptions& options) {
  return with_srs_errors([&] {
    const io::File file(fd, label);
    const io::ParamsLayout layout = io::read_params_layout(file);
    const SrsSizes sizes = sizes_of(file, layout);
    VerifyingKey vk = read_proving_key(file, layout.ic);

    SrsBuilder builder(sizes, platform);
    const auto sections = query_sections(layout);
    std::vector<io::ReadRange> ranges(sections.size());
    for (std::size_t i = 0; i < sections.size(); ++i) {
      ranges[i] = {sections[i].offset, builder.bytes(kQueries[i])};
    }
    const auto on_piece = [&](const io::Piece& piece) {
      const auto bad = builder.filled(kQueries[piece.range], piece.offset, piece.bytes.size());
      if (bad) throw bad_point(file, sections[piece.range], *bad);
    };
    const io::ReadReport report = io::read_ranges(
        file, ranges, on_piece,
        {.require_io_uring = options.require_io_uring, .progress = options.progress});
    require_unchanged(file);

    const std::shared_ptr<Srs> srs = builder.finish(std::move(vk));
    srs->insecure = layout.insecure;
    srs->read_method = io::name(report.method);
    srs->fallback = report.fallback;
    return srs;
  });
}

VerifyingKey load_verifying_key(int fd, const std::string& label) {
  return with_srs_errors([&] {
    const io::File file(fd, label);
    VerifyingKey vk = read_key(file, io::read_key_layout(file));
    require_ic_in_subgroup(file, vk);
    return vk;
  });
}

void check_srs_points(int fd, const std::string& label, const Progress& progress) {
  with_srs_errors([&] {
    const io::File file(fd, label);
    const io::ParamsLayout layout = io::read_params_layout(file);
    const std::uint64_t total = sizes_of(file, layout).bytes();
    require_ic_in_subgroup(file, read_proving_key(file, layout.ic));

    // Round by round, so that the disk sees one run of reads and the first fault is the one named.
    std::vector<std::optional<Error>> faults(4 * thread_count());
    std::uint64_t done = layout.ic.bytes();
    for (const io::Section& section : query_sections(layout)) {
      for (std::size_t first = 0; first < section.count; first += faults.size() * kPointsPerRead) {
        const std::size_t count = std::min(faults.size() * kPointsPerRead, section.count - first);
        parallel_for(divide_up(count, kPointsPerRead), [&](std::size_t i) {
          try {
            if (section.point_bytes == io::kG1Bytes) {
              read_points<G1Affine>(file, section, first + (i * kPointsPerRead));
            } else {
              read_points<G2Affine>(file, section, first + (i * kPointsPerRead));
            }
          } catch (const Error& fault) {
            faults[i] = fault;
          }
        });
        for (const auto& fault : faults) {
          if (fault) throw Error(*fault);
        }
        done += count * section.point_bytes;
        if (progress && !progress(done, total)) {
          throw Error(Code::cancelled, std::format("the check of {} was cancelled.", label));
        }
      }
    }
    require_unchanged(file);
  });
}

}  // namespace sealant::prover
