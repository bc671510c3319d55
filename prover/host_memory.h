// Large private buffers that are quick to fault in and to pin.
#pragma once

#include <cstddef>
#include <span>
#include <utility>

namespace sealant::prover {

/// Zeroed anonymous memory, on transparent huge pages where the system gives them. Pages are
/// faulted in by whichever threads first write to them.
class HostMemory {
 public:
  HostMemory() = default;
  /// Throws out_of_memory.
  explicit HostMemory(std::size_t bytes);
  HostMemory(HostMemory&& other) noexcept
      : mapping_(std::exchange(other.mapping_, {})), bytes_(std::exchange(other.bytes_, {})) {}
  HostMemory& operator=(HostMemory other) noexcept {
    std::swap(mapping_, other.mapping_);
    std::swap(bytes_, other.bytes_);
    return *this;
  }
  ~HostMemory();

  /// Starts on a page, and shares its last page with nothing.
  [[nodiscard]] std::span<std::byte> bytes() const { return bytes_; }

  template <class T>
  [[nodiscard]] std::span<T> as() const {
    return {reinterpret_cast<T*>(bytes_.data()), bytes_.size() / sizeof(T)};
  }

 private:
  std::span<std::byte> mapping_;
  std::span<std::byte> bytes_;
};

/// An array of zeros in such memory. Freeing gigabytes of small pages would hold up every thread of
/// the process that maps memory, for tenths of a second.
template <class T>
class HostArray : public std::span<T> {
 public:
  explicit HostArray(std::size_t count) : memory_(count * sizeof(T)) {
    static_cast<std::span<T>&>(*this) = memory_.as<T>();
  }

 private:
  HostMemory memory_;
};

}  // namespace sealant::prover
