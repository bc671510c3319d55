// What a platform offers besides, if checking points takes it much less time than decoding them.
#pragma once

#include <cstddef>
#include <span>

#include "prover/curve.h"

namespace sealant::prover {

class PointChecker {
 public:
  virtual ~PointChecker() = default;

  /// True if Platform::decode_points would find no bad one among these. False if it would, or if
  /// this cannot tell. For any thread.
  virtual bool vouches_for(Group group, std::span<const std::byte> points) = 0;
};

}  // namespace sealant::prover
