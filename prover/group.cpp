#include "prover/group.h"

#include <vector>

namespace sealant::prover {
namespace {

/// The result of a blst function that writes through its first argument.
template <class Result, class... Parameters>
Result result_of(void (*function)(Result*, Parameters...), auto... arguments) {
  Result result;
  function(&result, arguments...);
  return result;
}

constexpr std::size_t kScalarBits = 255;

}  // namespace

G1 operator+(const G1& p, const G1& q) { return result_of(blst_p1_add_or_double, &p, &q); }
G2 operator+(const G2& p, const G2& q) { return result_of(blst_p2_add_or_double, &p, &q); }

G1 operator*(const Fr& scalar, const G1& p) {
  const blst_scalar bytes = result_of(blst_scalar_from_fr, &scalar);
  return result_of(blst_p1_mult, &p, bytes.b, kScalarBits);
}

G2 operator*(const Fr& scalar, const G2& p) {
  const blst_scalar bytes = result_of(blst_scalar_from_fr, &scalar);
  return result_of(blst_p2_mult, &p, bytes.b, kScalarBits);
}

G1 jacobian(const G1Affine& p) { return result_of(blst_p1_from_affine, &p); }
G2 jacobian(const G2Affine& p) { return result_of(blst_p2_from_affine, &p); }
G1Affine affine(const G1& p) { return result_of(blst_p1_to_affine, &p); }
G2Affine affine(const G2& p) { return result_of(blst_p2_to_affine, &p); }

void to_affine(std::span<const G1> points, std::span<G1Affine> out) {
  // blst's conversion of many points is spoilt by one identity among them.
  std::vector<const G1*> stand_ins;
  stand_ins.reserve(points.size());
  for (const G1& p : points) stand_ins.push_back(blst_p1_is_inf(&p) ? blst_p1_generator() : &p);
  blst_p1s_to_affine(out.data(), stand_ins.data(), stand_ins.size());
  for (std::size_t i = 0; i < points.size(); ++i) {
    if (stand_ins[i] != &points[i]) out[i] = {};
  }
}

}  // namespace sealant::prover
