#include "prover/setup/setup.h"

#include <algorithm>

#include "prover/parallel.h"
#include "prover/setup/params_file.h"
#include "prover/setup/points.h"
#include "prover/setup/scalar_file.h"

namespace sealant::prover::setup {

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
  write_params_file(circuit.sizes(), fd, label, [&](const PointSink& sink) {
    return generate_points(circuit, platform, options, sink);
  });
}

void write_params(const ScalarFile& scalars, Platform& platform, int fd, const std::string& label,
                  const SetupOptions& options) {
  write_params_file(scalars.sizes(), fd, label, [&](const PointSink& sink) {
    return scalars.generate_points(platform, options.progress, sink);
  });
}

}  // namespace sealant::prover::setup
