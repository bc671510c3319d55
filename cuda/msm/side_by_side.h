// Several small sums at once. Alone, each would leave most of the card idle while it groups its
// entries and reduces its buckets.
#pragma once

#include <span>
#include <vector>

#include "cuda/msm/msm.h"

namespace sealant::cuda {

class SideBySide {
 public:
  /// Together they are one step, so none may be long.
  static constexpr u32 kMostTerms = 1U << 21;

  struct Sum {
    Msm* msm;
    Terms terms;
    Bases bases;  ///< On the card, or in pinned memory.
  };

  explicit SideBySide(bool urgent) : urgent_(urgent) {}

  /// Queues them as one step of `stepper`, each in an equal part of `scratch`. Does nothing, and
  /// returns false, if one is too long for that or has no plan there.
  bool start(Stepper& stepper, const CardTuning& tuning, std::span<const Sum> sums,
             std::span<std::byte> scratch);

  void finish() {
    for (Stepper& side : sides_) side.finish();
  }

 private:
  bool urgent_;
  std::vector<Stepper> sides_;
  Event meeting_;
};

}  // namespace sealant::cuda
