// With random u for the rows and z for the variables, and F(p)[k] the sum of p[i] w^(-i k):
//
//   <u, h'> + <z, l'> = <z, l> + <F(v)[k] - k F(c(z))[k] / n^2, h[k]>
//
// where v = u + (e Db + b De) / n^2, for the bit rows e and b = b(z).
#include "prover/prepared/check.h"

#include <zlib-ng.h>

#include <algorithm>
#include <bit>
#include <cstddef>
#include <random>

#include "prover/bit_reversal.h"
#include "prover/cpu/msm.h"
#include "prover/prepared/bit_rows.h"
#include "prover/values.h"

namespace sealant::prover::prepared {
namespace {

/// A wrong file passes once in two to this power. With a carry, these are three windows of a sum.
constexpr unsigned kRandomBits = 47;
/// The terms of a sum whose buffers fit beside the points.
constexpr std::size_t kBesideTransforms = 1 << 18;

/// The values of u or of z, each found from its index by SplitMix64.
class RandomVector {
 public:
  RandomVector(std::uint64_t seed, Query query)
      : start_(seed + (query == Query::h ? 0 : kStep << 32)) {}

  Fr operator()(std::size_t index) const {
    std::uint64_t x = start_ + (index * kStep);
    x = (x ^ (x >> 30)) * 0xbf58476d1ce4e5b9;
    x = (x ^ (x >> 27)) * 0x94d049bb133111eb;
    return from_words({(x ^ (x >> 31)) >> (64 - kRandomBits)});
  }

 private:
  static constexpr std::uint64_t kStep = 0x9e3779b97f4a7c15;

  std::uint64_t start_;
};

G1 sum_of(std::span<const G1Affine> points, const std::function<Fr(std::size_t)>& scalar_of,
          const cpu::Steps& steps) {
  const HostArray<cpu::SignedScalar> scalars(points.size());
  steps.run_ranges(points.size(), [&](std::size_t begin, std::size_t end) {
    for (std::size_t i = begin; i < end; ++i) scalars[i] = cpu::SignedScalar(scalar_of(i));
  });
  cpu::Msm<G1Affine> msm(steps);
  for (std::size_t i = 0; i < points.size(); ++i) msm.add(scalars[i], points[i]);
  return msm.finish();
}

/// One side of each row, for the variables z.
HostArray<Fr> evaluate(const CircuitRows& circuit, std::span<const Term> Row::* side,
                       const RandomVector& z, const cpu::Steps& steps) {
  HostArray<Fr> values(circuit.sizes.domain());
  steps.run(circuit.stretches, circuit.rows, [&](std::size_t stretch) {
    circuit.visit(stretch, [&](const Row& row) {
      for (const auto& [variable, coefficient] : row.*side) {
        values[row.number] = values[row.number] + (coefficient * z(variable));
      }
    });
  });
  return values;
}

/// Adds (e Db + b De) / n^2 to u, which has a value for each row.
HostArray<Fr> add_bit_rows(const RandomVector& u, const CircuitRows& circuit, const RandomVector& z,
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
  replace(circuit.rows, [&](std::size_t i) { return v[i] + u(i); });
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

SourceSum::SourceSum(const ParamsFile& source, PartialFile& file)
    : source_(source),
      file_(file),
      state_(file.header().source_sum),
      is_begun_(state_.crc == crc_of(state_)) {}

std::uint32_t SourceSum::crc_of(const SavedSum& state) const {
  const io::FileIdentity identity = source_.file.identity();
  Crc crc(std::as_bytes(std::span(&state, 1)).first(offsetof(SavedSum, crc)));
  crc.append(Crc(std::as_bytes(std::span(&identity, 1))));
  return crc.value;
}

void SourceSum::save() {
  std::unique_lock lock(mutex_);
  SavedSum state = state_;
  lock.unlock();
  state.crc = crc_of(state);
  file_.save(state);
}

void SourceSum::begin(const CircuitRows& circuit, std::span<const std::uint64_t> bit_rows,
                      const Checkpoint& checkpoint) {
  file_.save(SavedSum{});  // An earlier sum's scalars are about to be lost.
  std::random_device entropy;
  state_ = {.seed = std::uniform_int_distribution<std::uint64_t>()(entropy)};
  const RandomVector u(state_.seed, Query::h);
  const RandomVector z(state_.seed, Query::l);
  const SrsSizes& sizes = source_.sizes;
  const unsigned log_domain = std::countr_zero(sizes.domain());
  const cpu::Steps steps = steps_at(checkpoint);
  const cpu::Quotient transforms(log_domain);
  const HostArray<Fr> v = add_bit_rows(u, circuit, z, bit_rows, transforms, steps);
  checkpoint(0.5);
  const HostArray<Fr> c = evaluate(circuit, &Row::c, z, steps);
  transforms.interpolate(steps, v);
  transforms.interpolate(steps, c);
  checkpoint(0.9);
  const Fr scale = power(inverse(from_words({sizes.domain()})), 2);
  steps.run_ranges(v.size(), [&](std::size_t begin, std::size_t end) {
    for (std::size_t i = begin; i < end; ++i)
      v[i] = v[i] - (from_words({reversed(i, log_domain)}) * scale * c[i]);
  });
  steps.run_ranges(v.size(), [&](std::size_t begin, std::size_t end) {
    for (std::size_t k = begin; k < end; ++k) c[k] = v[reversed(k, log_domain)];
  });
  file_.write(Scalars::of_check, 0, c, checkpoint);
  save();
  is_begun_ = true;
}

bool SourceSum::add_some(const Checkpoint& checkpoint) {
  const SrsSizes& sizes = source_.sizes;
  const bool in_h = state_.terms < sizes.h;
  const std::size_t first = in_h ? state_.terms : state_.terms - sizes.h;
  const std::size_t at_once = std::min(divide_up(sizes.domain(), 4), kBesideTransforms);
  const std::size_t count = std::min(at_once, (in_h ? sizes.h : sizes.l) - first);
  if (count == 0) return false;
  const HostArray<G1Affine> points(count);
  source_.read<G1Affine>(in_h ? Query::h : Query::l, first, points);
  const HostArray<Fr> of_h(count);
  if (in_h) file_.read(Scalars::of_check, first, of_h);
  const RandomVector z(state_.seed, Query::l);
  const auto scalar_of = [&](std::size_t i) { return in_h ? of_h[i] : z(sizes.ic + first + i); };
  const G1 sum = sum_of(points, scalar_of, steps_at(checkpoint));

  const std::scoped_lock lock(mutex_);
  state_.sum = affine(jacobian(state_.sum) + sum);
  state_.terms += static_cast<std::uint32_t>(count);
  return true;
}

bool SourceSum::agrees_with_file(const Checkpoint& checkpoint) const {
  const std::size_t rows = file_.header().rows;
  const std::size_t variables = file_.header().points(Query::l);
  // More points at once are faster.
  const HostArray<G1Affine> buffer(
      std::clamp<std::size_t>(source_.sizes.domain() / 8, 1 << 19, 1 << 21));
  G1 sum{};
  std::size_t done = 0;
  for (const auto& [query, count] : {std::pair{Query::h, rows}, {Query::l, variables}}) {
    const RandomVector random(state_.seed, query);
    for (std::size_t first = 0; first < count; first += buffer.size()) {
      checkpoint(static_cast<double>(done) / static_cast<double>(rows + variables));
      const std::span<G1Affine> points = buffer.first(std::min(buffer.size(), count - first));
      file_.read(query, first, points);
      const auto scalar_of = [&](std::size_t i) { return random(first + i); };
      sum = sum + sum_of(points, scalar_of, steps_at(checkpoint));
      done += points.size();
    }
  }
  const G1 of_source = jacobian(state_.sum);
  return blst_p1_is_equal(&sum, &of_source);
}

}  // namespace sealant::prover::prepared
