#include "prover/params_file.h"

#include <algorithm>
#include <format>
#include <optional>
#include <vector>

#include "prover/group.h"
#include "prover/parallel.h"

namespace sealant::prover {
namespace {

constexpr std::string_view kRemedy = "Fetch the file again, then run `sealant params check`.";
constexpr std::size_t kPointsPerRead = 8192;

Error corrupt(const io::File& file, std::string_view cause) {
  return {Code::srs_corrupt, std::format("{} is damaged: {}. {}", file.label(), cause, kRemedy)};
}

template <class Affine>
void read_points(const io::File& file, const io::Section& section, std::size_t first,
                 std::span<Affine> points) {
  const std::span<std::byte> bytes = std::as_writable_bytes(points);
  file.read(section.offset + (first * sizeof(Affine)), bytes);
  for (std::size_t i = 0; i < points.size(); ++i) {
    const auto point = decode<Affine>(&bytes[i * sizeof(Affine)]);
    if (!point) throw bad_point(file, section, first + i);
    points[i] = *point;
  }
}

SrsSizes sizes_of(const io::File& file, const io::ParamsLayout& layout) {
  const SrsSizes sizes{layout.ic.count, layout[Query::h].count, layout[Query::l].count,
                       layout[Query::a].count, layout[Query::b_g1].count};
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

}  // namespace

Error bad_point(const io::File& file, const io::Section& section, std::size_t index) {
  const std::uint64_t offset = section.offset + (index * section.point_bytes);
  std::vector<std::byte> bytes(section.point_bytes);
  file.read(offset, bytes);
  const bool zeros = std::ranges::all_of(bytes, [](std::byte b) { return b == std::byte{0}; });
  return corrupt(file,
                 std::format("point {} of section \"{}\", at byte {}, is {}", index, section.name,
                             offset, zeros ? "zero-filled" : "not a point on the curve"));
}

VerifyingKey read_key(const io::File& file, const io::Section& ic) {
  VerifyingKey vk;
  std::uint64_t offset = 0;
  const auto read = [&]<class Affine>(std::string_view name, Affine& point) {
    read_points(file, {name, offset, 1, sizeof(Affine)}, 0, std::span(&point, 1));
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
    const std::size_t first = vk.ic.size();
    vk.ic.resize(std::min<std::size_t>(first + kPointsPerRead, ic.count));
    read_points(file, ic, first, std::span(vk.ic).subspan(first));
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

ParamsFile::ParamsFile(int fd, const std::string& label)
    : file(fd, label), layout(io::read_params_layout(file)), sizes(sizes_of(file, layout)) {}

VerifyingKey ParamsFile::key() const {
  VerifyingKey vk = read_key(file, layout.ic);
  if (is_identity(vk.delta_g1) || is_identity(vk.delta_g2)) {
    throw corrupt(file, "delta is the identity, so a proof would not hide its witness");
  }
  return vk;
}

template <class Affine>
void ParamsFile::read(Query query, std::size_t first, std::span<Affine> points) const {
  std::vector<std::optional<Error>> faults(divide_up(points.size(), kPointsPerRead));
  parallel_ranges(points.size(), kPointsPerRead, [&](std::size_t begin, std::size_t end) {
    try {
      read_points(file, layout[query], first + begin, points.subspan(begin, end - begin));
    } catch (const Error& fault) {
      faults[begin / kPointsPerRead] = fault;
    }
  });
  for (const auto& fault : faults) {
    if (fault) throw Error(*fault);
  }
}

template void ParamsFile::read(Query, std::size_t, std::span<G1Affine>) const;
template void ParamsFile::read(Query, std::size_t, std::span<G2Affine>) const;

void ParamsFile::require_unchanged() const {
  if (io::File(file.fd(), file.label()).identity() == file.identity()) return;
  throw Error(Code::srs_corrupt,
              std::format("{} was written to while it was read. Wait for its download or copy to "
                          "end, and try again.",
                          file.label()));
}

}  // namespace sealant::prover
