// Keeps the agent alive when it reads a hole that a client punched in huge pages.
//
// Such a read needs a new huge page, and raises SIGBUS if the system has none. The guard's handler
// maps private zeros over the hole instead. The witness then fails its checks like any other
// garbage, and the segment is replaced.
#pragma once

#include <cstddef>
#include <span>

namespace sealant::agent {

class HoleGuard {
 public:
  /// Does nothing for a `huge_page_bytes` of zero: a hole in small pages reads as zeros.
  HoleGuard(std::span<std::byte> memory, std::size_t huge_page_bytes);
  HoleGuard(const HoleGuard&) = delete;
  HoleGuard& operator=(const HoleGuard&) = delete;
  ~HoleGuard();

  /// Whether part of the memory is no longer shared.
  [[nodiscard]] bool tripped() const;

  struct Range;

 private:
  Range* range_ = nullptr;
};

}  // namespace sealant::agent
