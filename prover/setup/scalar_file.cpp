#include "prover/setup/scalar_file.h"

#include <algorithm>
#include <bit>
#include <format>
#include <vector>

#include "prover/field.h"
#include "prover/parallel.h"

namespace sealant::prover::setup {
namespace {

constexpr std::size_t kSecrets = 4;

template <class Work>
auto with_input_errors(Work work) {
  try {
    return work();
  } catch (const Error& error) {
    if (error.code() != Code::io_failed && error.code() != Code::srs_truncated) throw;
    throw Error(Code::malformed_input, error.what());
  }
}

Error unusable(const io::File& file, std::string_view cause, Code code = Code::malformed_input) {
  return {code,
          std::format("{} {}. Make it again, with this version of Sealant.", file.label(), cause)};
}

SrsSizes read_header(const io::File& file) {
  const ScalarFileHeader ours;
  ScalarFileHeader header{.magic = {}};
  if (file.size() >= sizeof(header)) file.read(0, std::as_writable_bytes(std::span(&header, 1)));
  if (header.magic != ours.magic) throw unusable(file, "is not a file of an SRS's scalars");
  if (header.version != ours.version) {
    throw unusable(file, std::format("has format {}, not {}", header.version, ours.version),
                   Code::unsupported_version);
  }
  const auto [ic, h, l, a, b] = header.sizes;
  if (h >= 1U << kMaxLogDomain || !std::has_single_bit(h + 1) || !header.sizes.fits_a_circuit()) {
    throw unusable(
        file,
        std::format(
            "has counts that no circuit of up to 2^{} rows has (ic {}, h {}, l {}, a {}, b {})",
            kMaxLogDomain, ic, h, l, a, b));
  }
  const std::uint64_t bytes = sizeof(header) + ((kSecrets + ic + h + l + a + b) * sizeof(Fr));
  if (file.size() != bytes) {
    throw unusable(file,
                   std::format("has {} bytes, but its header calls for {}", file.size(), bytes));
  }
  return header.sizes;
}

}  // namespace

ScalarFile::ScalarFile(int fd, const std::string& label)
    : file_(with_input_errors([&] { return io::File(fd, label); })),
      sizes_(with_input_errors([&] { return read_header(file_); })) {}

void ScalarFile::read(std::size_t first, std::span<Fr> scalars) const {
  parallel_ranges(scalars.size(), 1 << 14, [&](std::size_t begin, std::size_t end) {
    with_input_errors([&] {
      file_.read(sizeof(ScalarFileHeader) + ((first + begin) * sizeof(Fr)),
                 std::as_writable_bytes(scalars.subspan(begin, end - begin)));
    });
    for (std::size_t i = begin; i < end; ++i) {
      if (scalars[i] == kZero)
        throw unusable(file_, std::format("has zero as scalar {}", first + i));
      if (is_reduced(scalars[i])) continue;
      throw unusable(file_,
                     std::format("has a scalar, number {}, that is not in the field", first + i),
                     Code::value_not_in_field);
    }
  });
}

VerifyingKey ScalarFile::generate_points(Platform& platform, const Progress& progress,
                                         const PointSink& sink) const {
  std::vector<Fr> key(kSecrets + sizes_.ic);
  read(0, key);
  Emitter emitter(sizes_, platform, progress, sink);
  const std::span<Fr> staging = emitter.staging();
  std::size_t start = key.size();
  for (const Query query : {Query::h, Query::l, Query::a, Query::b_g1}) {
    const std::size_t count = sizes_.points()[query];
    for (std::size_t first = 0; first < count; first += staging.size()) {
      const auto scalars = staging.first(std::min(staging.size(), count - first));
      read(start + first, scalars);
      emitter.emit(query, first, scalars);
      if (query == Query::b_g1) emitter.emit(Query::b_g2, first, scalars);
    }
    start += count;
  }
  return emitter.finish({.alpha = key[0], .beta = key[1], .gamma = key[2], .delta = key[3]},
                        std::span(key).subspan(kSecrets));
}

}  // namespace sealant::prover::setup
