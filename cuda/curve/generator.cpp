#include "cuda/curve/generator.h"

#include <algorithm>
#include <vector>

#include "cuda/curve/points.h"
#include "cuda/msm/msm.h"

namespace sealant::cuda {
namespace {

constexpr std::size_t kChunk = std::size_t{1} << 19;
constexpr std::size_t kWindowPoints = std::size_t{1} << kTableBits;

/// `to_affine` is blst's conversion of many points, none of them the identity.
template <class Affine, class Point, class ToAffine>
void upload_table(Stream& stream, const Buffer& target, Point base, ToAffine to_affine) {
  std::vector<Affine> table(kTableWindows * kWindowPoints);
  std::vector<Point> multiples(kWindowPoints - 1);
  for (std::size_t window = 0; window < kTableWindows; ++window) {
    Point sum = base;
    for (Point& multiple : multiples) {
      multiple = sum;
      add(sum, base);
    }
    base = sum;
    const std::array<const Point*, 2> contiguous{multiples.data(), nullptr};
    to_affine(&table[(window * kWindowPoints) + 1], contiguous.data(), multiples.size());
  }
  stream.copy(target.data(), table.data(), target.size());
  stream.finish();
}

}  // namespace

Generator::Generator(prover::Group group)
    : group_(group),
      table_(Buffer::Kind::device, kTableWindows * kWindowPoints * prover::point_bytes(group)),
      scalars_(Buffer::Kind::device, kChunk * sizeof(Fr)),
      points_(Buffer::Kind::device, kChunk * prover::point_bytes(group)) {
  if (group == prover::Group::g1) {
    upload_table<prover::G1Affine>(stream_, table_, *blst_p1_generator(), blst_p1s_to_affine);
  } else {
    upload_table<prover::G2Affine>(stream_, table_, *blst_p2_generator(), blst_p2s_to_affine);
  }
}

void Generator::multiply(std::span<const prover::Fr> scalars, std::span<std::byte> points) {
  const std::size_t point = prover::point_bytes(group_);
  for (std::size_t first = 0; first < scalars.size(); first += kChunk) {
    const std::size_t count = std::min(kChunk, scalars.size() - first);
    stream_.copy(scalars_.data(), &scalars[first], count * sizeof(Fr));
    multiply_fixed_base(stream_, group_, table_.data(), scalars_.data<Fr>(),
                        static_cast<u32>(count), points_.data());
    stream_.copy(&points[first * point], points_.data(), count * point);
  }
  stream_.finish();
}

}  // namespace sealant::cuda
