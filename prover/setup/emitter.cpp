#include "prover/setup/emitter.h"

#include <algorithm>
#include <vector>

#include "prover/group.h"
#include "prover/parallel.h"

namespace sealant::prover::setup {

Error off_curve(const Platform& platform) {
  return {Code::device_failed, "the " + platform.name() +
                                   " back end made a point that is not on its curve. Test the "
                                   "device, or choose another back end."};
}

Emitter::Emitter(const SrsSizes& sizes, Platform& platform, const Progress& progress,
                 const PointSink& sink)
    : batch_(std::min<std::size_t>(kTilesPerThread * thread_count() * witness::kMaxBlockValues,
                                   std::max(sizes.domain(), sizes.l))),
      total_bytes_(sizes.bytes() - (sizes.ic * sizeof(G1Affine))),
      platform_(platform),
      progress_(progress),
      sink_(sink),
      staging_(platform, batch_ * sizeof(Fr)),
      points_{Buffer(platform, batch_ * sizeof(G2Affine)),
              Buffer(platform, batch_ * sizeof(G2Affine))} {}

void Emitter::emit(Query query, std::size_t first, std::span<const Fr> scalars) {
  const std::size_t size = point_bytes(query);
  for (std::size_t at = 0; at < scalars.size(); at += batch_) {
    const auto part = scalars.subspan(at, std::min(batch_, scalars.size() - at));
    const auto points = points_[turn_++ % 2].memory.bytes().first(part.size() * size);
    platform_.multiply_generator(group_of(query), part, points);
    wait();
    writing_ = std::async(std::launch::async, std::cref(sink_), query, (first + at) * size, points);
    done_bytes_ += points.size();
    if (progress_ && !progress_(done_bytes_, total_bytes_)) {
      throw Error(Code::cancelled, "the set-up was cancelled.");
    }
  }
}

void Emitter::emit_b(std::size_t first, std::span<const Fr> scalars) {
  emit(Query::b_g1, first, scalars);
  emit(Query::b_g2, first, scalars);
}

void Emitter::wait() {
  if (writing_.valid()) writing_.get();
}

VerifyingKey Emitter::finish(const Secrets& secrets, std::span<const Fr> ic) {
  wait();
  const G1& g1 = *blst_p1_generator();
  const G2& g2 = *blst_p2_generator();
  VerifyingKey vk{.alpha_g1 = affine(secrets.alpha * g1),
                  .beta_g1 = affine(secrets.beta * g1),
                  .beta_g2 = affine(secrets.beta * g2),
                  .gamma_g2 = affine(secrets.gamma * g2),
                  .delta_g1 = affine(secrets.delta * g1),
                  .delta_g2 = affine(secrets.delta * g2)};
  std::vector<std::byte> bytes(ic.size() * sizeof(G1Affine));
  platform_.multiply_generator(Group::g1, ic, bytes);
  for (std::size_t at = 0; at < bytes.size(); at += sizeof(G1Affine)) {
    const auto point = decode<G1Affine>(&bytes[at]);
    if (!point) throw off_curve(platform_);
    vk.ic.push_back(*point);
  }
  return vk;
}

}  // namespace sealant::prover::setup
