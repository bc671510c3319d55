// Decoding points on a card without trusting it.
//
// All cards prove with the one copy of an SRS, so a point that one of them decoded wrongly would
// spoil the proofs of all. Decoding multiplies each coordinate by one constant. So the host adds
// the coordinates up before and after, which takes a fraction of the time that decoding them would.
#pragma once

#include <functional>
#include <optional>
#include <span>

#include "prover/curve.h"

namespace sealant::agent {

struct Decoders {
  /// As Platform::decode_points.
  using Decode = std::function<std::optional<std::size_t>(std::span<std::byte>)>;

  /// May also give up, by calling any point bad.
  Decode card;
  /// Does again what the card got wrong, or found a bad point in.
  Decode host;
  /// Called after `card` if it and the host disagree.
  std::function<void()> card_was_wrong;
};

/// As Platform::decode_points, but right whatever the card does.
std::optional<std::size_t> decode_checked(prover::Group group, std::span<std::byte> points,
                                          const Decoders& decoders);

}  // namespace sealant::agent
