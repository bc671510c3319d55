// Bringing a witness from its segments to the card.
#pragma once

#include <array>
#include <span>
#include <vector>

#include "cuda/device/stepper.h"
#include "cuda/witness/kernels.h"
#include "ipc/witness/view.h"

namespace sealant::cuda {

/// The extents that fit the staging area are copied there, while the card works on something else.
/// The card reads the others in place, over the bus.
class WitnessUpload {
 public:
  WitnessUpload();

  /// Starts the copy, behind the expansions queued so far. The previous witness is then gone.
  void fetch(Stepper& stepper, const witness::View& view, std::span<std::byte> staging);
  /// Makes it the one to expand. Unless it is the one last `fetched`, the card reads all of it in
  /// place. Earlier expansions must have finished.
  void open(Stepper& stepper, const witness::View& view, bool fetched);
  /// Writes the vector's values times `scale`, and then zeros up to `padded_size`.
  void expand(Stepper& stepper, witness::Vector vector, const Fr& scale, Fr* values,
              u32 padded_size, const Operands& operands = {});
  /// Whether a finished expansion of the open witness met a bad value or block.
  [[nodiscard]] bool faulted() const { return *fault_.data<volatile u32>() != 0; }

 private:
  std::vector<const std::byte*> extents_;  ///< Where the card finds each.
  Buffer table_;
  std::array<std::span<const DeviceBlock>, witness::kVectorCount> blocks_;
  Buffer fault_;
  Event staging_free_;
  Event fetched_;
};

}  // namespace sealant::cuda
