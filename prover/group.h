// blst's two groups under one set of names, so that an algorithm is written once for both.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

#include "prover/curve.h"

namespace sealant::prover {

template <class Affine>
struct Curve;

template <>
struct Curve<G1Affine> {
  using Point = G1;
  using Field = blst_fp;
  static constexpr auto field_add = blst_fp_add;
  static constexpr auto field_sub = blst_fp_sub;
  static constexpr auto field_mul = blst_fp_mul;
  static constexpr auto field_square = blst_fp_sqr;
  static constexpr auto field_triple = blst_fp_mul_by_3;
  static constexpr auto field_negate_if = blst_fp_cneg;
  static constexpr auto field_invert = blst_fp_inverse;
  static constexpr auto add = blst_p1_add_or_double;
  static constexpr auto add_affine = blst_p1_add_or_double_affine;
  static constexpr auto twice = blst_p1_double;
  static constexpr auto multiply = blst_p1_mult;
  static constexpr auto generator = blst_p1_generator;
  static constexpr auto from_affine = blst_p1_from_affine;
  static constexpr auto to_affine = blst_p1_to_affine;
  static constexpr auto all_to_affine = blst_p1s_to_affine;
  static constexpr auto on_curve = blst_p1_affine_on_curve;
  static constexpr auto in_subgroup = blst_p1_affine_in_g1;
  static constexpr auto serialize = blst_p1_affine_serialize;
  static constexpr auto deserialize = blst_p1_deserialize;
};

template <>
struct Curve<G2Affine> {
  using Point = G2;
  using Field = blst_fp2;
  static constexpr auto field_add = blst_fp2_add;
  static constexpr auto field_sub = blst_fp2_sub;
  static constexpr auto field_mul = blst_fp2_mul;
  static constexpr auto field_square = blst_fp2_sqr;
  static constexpr auto field_triple = blst_fp2_mul_by_3;
  static constexpr auto field_negate_if = blst_fp2_cneg;
  static constexpr auto field_invert = blst_fp2_inverse;
  static constexpr auto add = blst_p2_add_or_double;
  static constexpr auto add_affine = blst_p2_add_or_double_affine;
  static constexpr auto twice = blst_p2_double;
  static constexpr auto multiply = blst_p2_mult;
  static constexpr auto generator = blst_p2_generator;
  static constexpr auto from_affine = blst_p2_from_affine;
  static constexpr auto to_affine = blst_p2_to_affine;
  static constexpr auto all_to_affine = blst_p2s_to_affine;
  static constexpr auto on_curve = blst_p2_affine_on_curve;
  static constexpr auto in_subgroup = blst_p2_affine_in_g2;
  static constexpr auto serialize = blst_p2_affine_serialize;
  static constexpr auto deserialize = blst_p2_deserialize;
};

/// The Jacobian form of `Affine`. All zeros is the identity here too.
template <class Affine>
using Point = typename Curve<Affine>::Point;

template <class Affine>
bool is_identity(const Affine& point) {
  const auto words = std::bit_cast<std::array<std::uint64_t, sizeof(Affine) / 8>>(point);
  return std::ranges::all_of(words, [](std::uint64_t word) { return word == 0; });
}

/// On the curve and of prime order, or the identity.
template <class Affine>
bool in_group(const Affine& point) {
  return Curve<Affine>::on_curve(&point) && Curve<Affine>::in_subgroup(&point);
}

/// Reads an uncompressed point. Nothing, unless it is the canonical encoding of a point on the
/// curve.
template <class Affine>
std::optional<Affine> decode(const std::byte* bytes) {
  // blst would also take a compressed point here, and ignore the bytes after it.
  constexpr std::byte kCompressedFlag{0x80};
  if ((bytes[0] & kCompressedFlag) != std::byte{0}) return std::nullopt;
  Affine point;
  const BLST_ERROR result =
      Curve<Affine>::deserialize(&point, reinterpret_cast<const std::uint8_t*>(bytes));
  // blst singles out (0, 2) and (0, -2), which are on the curve like any point outside the group.
  if (result != BLST_SUCCESS && result != BLST_POINT_NOT_IN_GROUP) return std::nullopt;
  return point;
}

template <class Affine>
void encode(const Affine& point, std::byte* bytes) {
  Curve<Affine>::serialize(reinterpret_cast<std::uint8_t*>(bytes), &point);
}

G1 operator+(const G1& p, const G1& q);
G2 operator+(const G2& p, const G2& q);
/// Constant-time.
G1 operator*(const Fr& scalar, const G1& p);
G2 operator*(const Fr& scalar, const G2& p);

G1 jacobian(const G1Affine& p);
G2 jacobian(const G2Affine& p);
G1Affine affine(const G1& p);
G2Affine affine(const G2& p);
/// With one inversion for all. Any of them may be the identity.
void to_affine(std::span<const G1> points, std::span<G1Affine> out);

}  // namespace sealant::prover
