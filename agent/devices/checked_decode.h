// Decoding points on a card without trusting it.
//
// All cards prove with the one copy of an SRS, so a point that one of them decoded wrongly would
// spoil the proofs of all. Decoding multiplies each coordinate by one constant. So the host adds
// the coordinates up before and after, as fast as it can read them, and keeps no copy.
#pragma once

#include <functional>
#include <optional>
#include <span>

#include "prover/curve.h"

namespace sealant::agent {

/// As Platform::decode_points.
using Decode = std::function<std::optional<std::size_t>()>;

struct Decoding {
  /// The first point that was no point on the curve, before the card had it.
  std::optional<std::size_t> bad;
  /// Then the bytes are of no use, and `bad` says nothing.
  bool card_was_wrong = false;
};

/// `card` works on `points`. With neither a bad point nor a wrong card, they are rightly decoded.
Decoding decode_checked(prover::Group group, std::span<const std::byte> points, const Decode& card);

}  // namespace sealant::agent
