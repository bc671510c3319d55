#include "prover/setup/setup.h"

#include <algorithm>
#include <array>
#include <vector>

#include "io/params_layout.h"
#include "prover/group.h"
#include "prover/parallel.h"
#include "prover/setup/output_file.h"
#include "prover/setup/points.h"
#include "prover/setup/scalar_file.h"

namespace sealant::prover::setup {
namespace {

using Count = std::array<std::byte, 4>;

Count big_endian(std::size_t count) {
  return {std::byte(count >> 24), std::byte(count >> 16), std::byte(count >> 8), std::byte(count)};
}

std::vector<std::byte> encode_key(const VerifyingKey& vk) {
  std::vector<std::byte> bytes;
  const auto append = [&](const auto& point) {
    bytes.resize(bytes.size() + sizeof(point));
    encode(point, &bytes[bytes.size() - sizeof(point)]);
  };
  append(vk.alpha_g1);
  append(vk.beta_g1);
  append(vk.beta_g2);
  append(vk.gamma_g2);
  append(vk.delta_g1);
  append(vk.delta_g2);
  for (const std::byte byte : big_endian(vk.ic.size())) bytes.push_back(byte);
  for (const G1Affine& point : vk.ic) append(point);
  return bytes;
}

void write_points(const SrsSizes& sizes, int fd, const std::string& label,
                  const std::function<VerifyingKey(const PointSink&)>& generate) {
  std::array<std::uint64_t, kQueries.size()> starts{};
  std::uint64_t end = io::kKeyHeadBytes + sizeof(Count) + (sizes.ic * sizeof(G1Affine));
  for (std::size_t i = 0; i < kQueries.size(); ++i) {
    starts[i] = end + sizeof(Count);
    end = starts[i] + (point_count(sizes, kQueries[i]) * point_bytes(group_of(kQueries[i])));
  }

  const auto trailer = io::insecure_trailer();
  const OutputFile file(fd, label, end + trailer.size());
  file.write(end, trailer);
  for (std::size_t i = 0; i < kQueries.size(); ++i) {
    file.write(starts[i] - sizeof(Count), big_endian(point_count(sizes, kQueries[i])));
  }
  const auto store = [&](Query query, std::size_t offset, std::span<const std::byte> points) {
    file.write(starts[static_cast<std::size_t>(query)] + offset, points);
  };
  // The key goes in last, so an unfinished file never loads.
  file.write(0, encode_key(generate(store)));
}

}  // namespace

Secrets make_secrets(std::uint64_t seed) {
  Random random = make_random(seed, ~std::uint64_t{0});
  const auto next = [&] { return random_scalar(random); };
  return {next(), next(), next(), next(), next()};
}

std::shared_ptr<const Srs> make_srs(const Circuit& circuit, Platform& platform,
                                    const SetupOptions& options) {
  SrsBuilder builder(circuit.sizes(), platform);
  const auto store = [&](Query query, std::size_t offset, std::span<const std::byte> points) {
    std::byte* target = builder.bytes(query).data() + offset;
    parallel_ranges(points.size(), std::size_t{4} << 20, [&](std::size_t begin, std::size_t end) {
      std::copy(points.data() + begin, points.data() + end, target + begin);
    });
    if (builder.filled(query, offset, points.size())) throw off_curve(platform);
  };
  const std::shared_ptr<Srs> srs =
      builder.finish(generate_points(circuit, platform, options, store));
  srs->insecure = true;
  return srs;
}

void write_params(const Circuit& circuit, Platform& platform, int fd, const std::string& label,
                  const SetupOptions& options) {
  write_points(circuit.sizes(), fd, label, [&](const PointSink& sink) {
    return generate_points(circuit, platform, options, sink);
  });
}

void write_params(const ScalarFile& scalars, Platform& platform, int fd, const std::string& label,
                  const SetupOptions& options) {
  write_points(scalars.sizes(), fd, label, [&](const PointSink& sink) {
    return scalars.generate_points(platform, options.progress, sink);
  });
}

}  // namespace sealant::prover::setup
