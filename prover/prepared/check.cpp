// With random u for the rows and z for the variables, and F(p)[k] the sum of p[i] w^(-i k):
//
//   <u, h'> + <z, l'> = <z, l> + <F(v)[k] - k F(c(z))[k] / n^2, h[k]>
//
// where v = u + (e Db + b De) / n^2, for the bit rows e and b = b(z).
#include "prover/prepared/check.h"

#include <zlib-ng.h>

#include <algorithm>
#include <bit>
#include <random>

#include "prover/bit_reversal.h"
#include "prover/cpu/msm.h"
#include "prover/prepared/bit_rows.h"
#include "prover/values.h"

namespace sealant::prover::prepared {
namespace {

/// A wrong file passes once in two to this power. With a carry, these are three windows of a sum.
constexpr unsigned kRandomBits = 47;

/// Sums of points times scalars, which share the task's progress by their numbers of points.
class Sums {
 public:
  using Read = std::function<void(std::size_t first, std::span<G1Affine>)>;
  using ScalarOf = std::function<Fr(std::size_t index)>;

  /// More points at once are faster. Their buffers must fit where u was.
  Sums(double all_points, std::size_t domain, const Checkpoint& checkpoint)
      : steps([this, all_points, &checkpoint] {
          checkpoint(static_cast<double>(done_) / all_points);
          return true;
        }),
        at_once_(std::clamp<std::size_t>(domain / 8, 1 << 19, 1 << 21)) {}

  G1 sum(std::size_t count, const Read& read, const ScalarOf& scalar_of) {
    const HostArray<G1Affine> buffer(std::min(at_once_, count));
    const HostArray<cpu::SignedScalar> scalars(buffer.size());
    cpu::Msm<G1Affine> msm(steps);
    G1 total{};
    for (std::size_t first = 0; first < count; first += at_once_) {
      const std::span<G1Affine> points = buffer.first(std::min(at_once_, count - first));
      read(first, points);
      steps.run_ranges(points.size(), [&](std::size_t begin, std::size_t end) {
        for (std::size_t i = begin; i < end; ++i)
          scalars[i] = cpu::SignedScalar(scalar_of(first + i));
      });
      for (std::size_t i = 0; i < points.size(); ++i) msm.add(scalars[i], points[i]);
      total = msm.finish();
      done_ += points.size();
    }
    return total;
  }

  const cpu::Steps steps;

 private:
  std::size_t at_once_;
  std::size_t done_ = 0;
};

/// One side of each row, for the variables z.
HostArray<Fr> evaluate(const CircuitRows& circuit, std::span<const Term> Row::* side,
                       std::span<const std::uint64_t> z, const cpu::Steps& steps) {
  HostArray<Fr> values(circuit.sizes.domain());
  steps.run(circuit.stretches, circuit.rows, [&](std::size_t stretch) {
    circuit.visit(stretch, [&](const Row& row) {
      for (const auto& [variable, coefficient] : row.*side) {
        values[row.number] = values[row.number] + (coefficient * from_words({z[variable]}));
      }
    });
  });
  return values;
}

/// Adds (e Db + b De) / n^2 to u, which has a value for each row.
HostArray<Fr> add_bit_rows(std::span<const std::uint64_t> u, const CircuitRows& circuit,
                           std::span<const std::uint64_t> z,
                           std::span<const std::uint64_t> bit_rows, const cpu::Quotient& transforms,
                           const cpu::Steps& steps) {
  HostArray<Fr> v = bit_rows.empty() ? HostArray<Fr>(transforms.size())
                                     : differentiate_bit_rows(bit_rows, transforms, steps);
  const auto replace = [&](std::size_t count, const auto& value) {
    steps.run_ranges(count, [&](std::size_t begin, std::size_t end) {
      for (std::size_t i = begin; i < end; ++i) v[i] = value(i);
    });
  };
  if (!bit_rows.empty()) {
    const Fr scale = power(inverse(from_words({v.size()})), 3);
    const HostArray<Fr> b = evaluate(circuit, &Row::b, z, steps);
    replace(v.size(), [&](std::size_t i) { return b[i] * v[i]; });
    transforms.differentiate(steps, b);
    replace(v.size(),
            [&](std::size_t i) { return (bit_at(bit_rows, i) ? v[i] + b[i] : v[i]) * scale; });
  }
  replace(u.size(), [&](std::size_t i) { return v[i] + from_words({u[i]}); });
  return v;
}

bool has_crc(const io::File& file, std::uint64_t start, std::uint64_t end, std::uint32_t expected,
             const Progress& progress) {
  std::vector<std::uint8_t> buffer(io::kReadPieceBytes);
  std::uint32_t crc = 0;
  for (std::uint64_t offset = start; offset < end; offset += buffer.size()) {
    if (!progress(offset, file.size())) return false;
    const std::span piece(buffer.data(), std::min<std::uint64_t>(buffer.size(), end - offset));
    file.read(offset, std::as_writable_bytes(piece));
    crc = zng_crc32_z(crc, piece.data(), piece.size());
  }
  return crc == expected;
}

}  // namespace

bool is_sound(const std::string& path, const ParamsFile& source, const Progress& progress) {
  try {
    const std::optional<File> whole = File::open(path, source);
    if (!whole) return false;
    static_cast<void>(whole->load_bit_rows());
  } catch (const Unusable&) {
    return false;
  }
  const io::File file{std::filesystem::path(path)};
  Header header;
  file.read(0, std::as_writable_bytes(std::span(&header, 1)));
  const std::uint64_t h = header.offset(Query::h);
  return has_crc(file, header.offset(Query::l), h, header.l_crc, progress) &&
         has_crc(file, h, header.file_bytes(), header.h_crc, progress);
}

bool agrees_with_source(const ParamsFile& source, const CircuitRows& circuit,
                        std::span<const std::uint64_t> bit_rows, const PartialFile& file,
                        const Checkpoint& checkpoint) {
  const SrsSizes& sizes = source.sizes;
  const unsigned log_domain = std::countr_zero(sizes.domain());
  Sums sums(static_cast<double>(circuit.rows) + sizes.ic + (2.0 * sizes.l) + sizes.h,
            sizes.domain(), checkpoint);
  const auto from_file = [&](Query query) -> Sums::Read {
    return [&file, query](std::size_t first, std::span<G1Affine> points) {
      file.read(query, first, points);
    };
  };
  const auto from_source = [&](Query query) -> Sums::Read {
    return [&source, query](std::size_t first, std::span<G1Affine> points) {
      source.read(query, first, points);
    };
  };

  std::random_device entropy;
  std::seed_seq seed{entropy(), entropy(), entropy(), entropy()};
  std::mt19937_64 engine(seed);
  const auto random = [&] { return engine() >> (64 - kRandomBits); };
  const HostArray<std::uint64_t> z(std::size_t{sizes.ic} + sizes.l);
  std::ranges::generate(z, random);
  std::optional<HostArray<std::uint64_t>> u(std::in_place, circuit.rows);
  std::ranges::generate(*u, random);

  const G1 of_prepared = sums.sum(circuit.rows, from_file(Query::h), [&](std::size_t row) {
    return from_words({(*u)[row]});
  }) + sums.sum(z.size(), from_file(Query::l), [&](std::size_t i) { return from_words({z[i]}); });

  const cpu::Quotient transforms(log_domain);
  const HostArray<Fr> v = add_bit_rows(*u, circuit, z, bit_rows, transforms, sums.steps);
  u.reset();  // The last sums need its memory.
  const HostArray<Fr> c = evaluate(circuit, &Row::c, z, sums.steps);
  transforms.interpolate(sums.steps, v);
  transforms.interpolate(sums.steps, c);
  const Fr scale = power(inverse(from_words({sizes.domain()})), 2);
  const auto for_h = [&](std::size_t k) {
    const std::uint32_t at = reversed(k, log_domain);
    return v[at] - (from_words({k}) * scale * c[at]);
  };
  const G1 of_source = sums.sum(sizes.l, from_source(Query::l), [&](std::size_t i) {
    return from_words({z[sizes.ic + i]});
  }) + sums.sum(sizes.h, from_source(Query::h), for_h);
  return blst_p1_is_equal(&of_prepared, &of_source);
}

}  // namespace sealant::prover::prepared
