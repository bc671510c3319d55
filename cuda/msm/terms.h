// What a multi-scalar product (MSM) multiplies.
#pragma once

#include <cstddef>
#include <span>

#include "cuda/field/elements.h"
#include "prover/curve.h"

namespace sealant::cuda {

/// A set of variables, with an index that finds its members by number.
struct RankedBits {
  u32* words = nullptr;
  u32* ranks = nullptr;  ///< The members before each word; then their total.
  u32 word_count = 0;
};

/// One section of an SRS.
struct Bases {
  prover::Group group = prover::Group::g1;
  /// Pinned in pieces of Srs::kPieceBytes.
  std::span<const std::byte> host;
  /// The copy on the card, if it is resident.
  const std::byte* device = nullptr;

  [[nodiscard]] u32 count() const {
    return static_cast<u32>(host.size() / prover::point_bytes(group));
  }
};

/// Term t belongs to a variable, which has a scalar and a base. By default all three are number t.
struct Terms {
  u32 count = 0;
  /// Reduced integers, one per variable.
  const Fr* scalars = nullptr;
  /// Zero scalars are left out before the sort, for which the host must wait once a chunk.
  bool many_zeros = false;
  /// If not zero, `count` is 2 to this power and the scalars lie at bit-reversed indices.
  u32 log_reversed = 0;
  /// If set, term t is this set's member number t.
  RankedBits variables;
  /// If set, a variable's base is its number in this set, rather than the term's.
  RankedBits density;

  /// In place of `scalars`: several sets of variables, back to back, each as long as `variables`.
  /// The result is then one plain sum of bases for each.
  const u32* planes = nullptr;
  u32 plane_count = 0;
};

}  // namespace sealant::cuda
