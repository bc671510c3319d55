// One piece of the witness pool: a memfd that the agent owns and lends.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "io/base/system.h"

namespace sealant::ipc {

/// The smallest segment that the clients can fill.
inline constexpr std::size_t kMinSegmentBytes = std::size_t{64} << 10;

/// Prefaulted and sealed against resizing.
class Segment {
 public:
  /// `huge_page_bytes` is 2 MiB or 1 GiB for hugetlb pages, or zero for small ones; `bytes` is a
  /// multiple of the page size and below 4 GiB. Throws out_of_memory if the pages are not to be
  /// had.
  Segment(std::size_t bytes, std::size_t huge_page_bytes);

  /// Writable only so that it can be pinned. Its address lasts as long as the segment.
  [[nodiscard]] std::span<std::byte> memory() const { return mapping_.bytes(); }
  [[nodiscard]] bool huge() const { return huge_page_bytes_ != 0; }

  /// A new, locked description to send to a client. Close it once it is sent.
  /// Throws in_use while lent() holds.
  [[nodiscard]] Fd lend() const;
  /// Whether any process still has a descriptor or a mapping that came from lend().
  [[nodiscard]] bool lent() const;

  /// Whether the file has lost pages, as by hole punching. Reading a hole in huge pages raises
  /// SIGBUS when the system has none left.
  [[nodiscard]] bool has_holes() const;
  /// Whether any page was taken from this process's mapping, even if the client has filled the hole
  /// since. Where /proc/self/pagemap cannot be read, it sees only holes that are still there.
  [[nodiscard]] bool lost_pages() const;
  /// Fills any holes and maps the file's present pages: unpin before, and pin again after.
  /// Throws out_of_memory.
  void refault();

 private:
  void fill(std::size_t bytes) const;

  Fd fd_;
  std::size_t huge_page_bytes_;
  Mapping mapping_;
};

}  // namespace sealant::ipc
