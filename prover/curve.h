// BLS12-381's elements as the prover holds them: blst's types, in Montgomery form.
#pragma once

#include <blst.h>

#include <cstddef>
#include <cstdint>

namespace sealant::prover {

using Fr = blst_fr;
using G1 = blst_p1;
using G2 = blst_p2;
/// The identity is all zeros.
using G1Affine = blst_p1_affine;
using G2Affine = blst_p2_affine;

enum class Group : std::uint8_t { g1, g2 };

/// The size of an affine point, which is the same in memory and uncompressed in a file.
constexpr std::size_t point_bytes(Group group) {
  return group == Group::g1 ? sizeof(G1Affine) : sizeof(G2Affine);
}

}  // namespace sealant::prover
