// Lays arrays out in one allocation.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "cuda/device/qualifiers.h"

namespace sealant::cuda {

/// With no memory it only measures, so a plan's size and its layout come from the same code.
/// A copy goes on from the same place: that is how arrays that are never live together overlap.
class Carver {
 public:
  explicit Carver(std::byte* start = nullptr) : start_(start) {}

  template <class T>
  T* take(std::size_t count) {
    std::byte* const place = start_ == nullptr ? nullptr : start_ + used_;
    used_ += round_up(count * sizeof(T), kAlignment);
    return reinterpret_cast<T*>(place);
  }

  std::span<std::byte> take_bytes(std::size_t count) {
    auto* const place = take<std::byte>(count);
    return {place, place == nullptr ? 0 : count};
  }

  [[nodiscard]] std::size_t used() const { return used_; }

 private:
  static constexpr std::size_t kAlignment = 256;

  std::byte* start_;
  std::size_t used_ = 0;
};

}  // namespace sealant::cuda
