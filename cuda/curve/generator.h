// Multiples of a group's generator, for test set-ups.
#pragma once

#include <span>

#include "cuda/device/runtime.h"
#include "prover/curve.h"

namespace sealant::cuda {

class Generator {
 public:
  explicit Generator(prover::Group group);

  /// Writes each scalar's multiple as an uncompressed point.
  void multiply(std::span<const prover::Fr> scalars, std::span<std::byte> points);

 private:
  prover::Group group_;
  Stream stream_;
  Buffer table_;
  Buffer scalars_;
  Buffer points_;
};

}  // namespace sealant::cuda
