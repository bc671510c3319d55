// When a device that makes mistakes is taken out of use.
#pragma once

#include <cstdint>

namespace sealant::agent {

class Health {
 public:
  static constexpr std::uint32_t kStrikes = 3;
  /// This many good proofs in a row clear the record.
  static constexpr std::uint32_t kProofsToForgive = 100;

  void proved() {
    in_a_row_ = 0;
    if (++proofs_ >= kProofsToForgive) strikes_ = 0;
  }

  /// Whether the device is now out. The last one stays while it proves anything at all: a retried
  /// proof is better than none.
  bool strike(bool last_device) {
    proofs_ = 0;
    ++strikes_;
    ++in_a_row_;
    return (last_device ? in_a_row_ : strikes_) >= kStrikes;
  }

 private:
  std::uint32_t strikes_ = 0;
  std::uint32_t in_a_row_ = 0;
  std::uint32_t proofs_ = 0;
};

}  // namespace sealant::agent
