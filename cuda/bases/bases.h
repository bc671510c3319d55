// Where the points of a sum lie.
#pragma once

#include <cstddef>
#include <span>

#include "cuda/device/runtime.h"
#include "cuda/msm/terms.h"
#include "prover/bases/pieces.h"
#include "prover/curve.h"

namespace sealant::cuda {

class Uploader;

/// They are on the card, or else come from `uploader`, or else lie in `host`.
struct Bases {
  prover::Group group = prover::Group::g1;
  /// Affine Montgomery points, in one pin.
  std::span<const std::byte> host;
  /// In the card's form: see cuda/msm/card_form.h.
  const std::byte* device = nullptr;
  Uploader* uploader = nullptr;
  /// Which of an SRS's points they are, unless they lie in `host`.
  prover::BaseRange range;
  /// Of those that come from `uploader`, the first `head_count` are on the card as well.
  const std::byte* head = nullptr;
  u32 head_count = 0;

  [[nodiscard]] u32 count() const {
    return host.empty() ? range.count : static_cast<u32>(host.size() / prover::point_bytes(group));
  }
};

/// Copies the bases of the chunk's terms from wherever they lie in pinned memory.
void gather_bases(Stream& stream, const Terms& terms, const Bases& bases, Chunk chunk,
                  std::byte* staged);

}  // namespace sealant::cuda
