// Bringing a witness from its segments to the card.
#pragma once

#include <array>
#include <future>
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
  /// Copies what these vectors of the open witness still have on the host to `room`, in this order
  /// and as far as it goes. So one arrives while another is transformed. Returns the rest of it.
  std::span<std::byte> copy_ahead(const Card& card, Stepper& stepper, const witness::View& view,
                                  std::span<const witness::Vector> vectors,
                                  std::span<std::byte> room);
  /// Until all those copies are in the stepper's stream.
  void await_copying();
  /// Writes the vector's values times `scale`, and then zeros up to `padded_size`.
  void expand(Stepper& stepper, witness::Vector vector, const Fr& scale, Fr* values,
              u32 padded_size, const Operands& operands = {});
  /// Writes those that are no bits, as integers, and marks the classes.
  void classify(Stepper& stepper, witness::Vector vector, Fr* values, const Classes& classes);
  /// Whether a finished expansion of the open witness met a bad value or block.
  [[nodiscard]] bool faulted() const { return *fault_.data<volatile u32>() != 0; }

 private:
  /// Holds the stepper's later work back until the vector's blocks have arrived.
  std::span<const DeviceBlock> await_blocks(Stepper& stepper, witness::Vector vector);

  std::vector<const std::byte*> extents_;  ///< Where the card finds each.
  Buffer table_;
  struct OpenVector {
    std::span<DeviceBlock> blocks;
    std::shared_future<void>
        copying;  ///< A stream takes thousands of copies only as it makes them.
    Event copied;
  };
  std::array<OpenVector, witness::kVectorCount> vectors_;
  Buffer fault_;
  Event staging_free_;
  Event fetched_;
};

}  // namespace sealant::cuda
