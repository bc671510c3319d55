// H[k] is t tau^k / delta, for k below m = n - 1. So with x = tau w^-i, a transform's point i is t
// / delta times a finite geometric series in x, or that series with each term times -k / n^2.
#include "prover/setup/known_transforms.h"

#include <algorithm>
#include <bit>
#include <vector>

#include "prover/field.h"
#include "prover/parallel.h"
#include "prover/setup/emitter.h"

namespace sealant::prover::setup {

void write_known_transform(const Secrets& secrets, Platform& platform, prepared::Transform which,
                           std::span<G1Affine> points) {
  const unsigned log_size = std::countr_zero(points.size());
  const Fr n = from_words({points.size()});
  const Fr m = n - kOne;
  const Fr tau_to_n = power(secrets.tau, points.size());
  const Fr scale = (tau_to_n - kOne) * inverse(secrets.delta);
  const Fr scale_for_c = -scale * power(inverse(n), 2);
  const Powers xs(inverse(root_of_unity(log_size)), log_size, secrets.tau);
  const Powers xs_to_m(root_of_unity(log_size), log_size, power(secrets.tau, points.size() - 1));

  // A piece at a time, as those are pinned apart.
  constexpr std::size_t kPiecePoints = Srs::kPieceBytes / sizeof(G1Affine);
  for (std::size_t first = 0; first < points.size(); first += kPiecePoints) {
    std::vector<Fr> scalars(std::min(kPiecePoints, points.size() - first));
    parallel_ranges(scalars.size(), 1 << 12, [&](std::size_t begin, std::size_t end) {
      const auto row = [&](std::size_t i) { return static_cast<std::uint32_t>(first + i); };
      for (std::size_t i = begin; i < end; ++i) scalars[i] = xs[row(i)] - kOne;
      invert_all(std::span(scalars).subspan(begin, end - begin));
      for (std::size_t i = begin; i < end; ++i) {
        const Fr x_to_m = xs_to_m[row(i)];
        const Fr series = (x_to_m - kOne) * scalars[i];
        scalars[i] = which == prepared::Transform::for_h
                         ? scale * series
                         : scale_for_c * ((m * x_to_m) - (xs[row(i)] * series)) * scalars[i];
      }
    });
    const auto bytes = std::as_writable_bytes(points.subspan(first, scalars.size()));
    platform.multiply_generator(Group::g1, scalars, bytes);
    if (platform.decode_points(Group::g1, bytes)) throw off_curve(platform);
  }
}

}  // namespace sealant::prover::setup
