// Turning scalars into blocks.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <span>
#include <vector>

#include "ipc/witness/format.h"
#include "ipc/witness/view.h"

namespace sealant::witness {

class File;
struct PlacedBlock;

/// One partition as a prover's caller holds it. Densities are lowest bit first; bits past the
/// number of variables are ignored.
struct Source {
  std::span<const Scalar> inputs;
  std::span<const Scalar> aux;
  std::span<const Scalar> a;
  std::span<const Scalar> b;
  std::span<const Scalar> c;
  std::span<const std::uint64_t> a_aux_density;
  std::span<const std::uint64_t> b_input_density;
  std::span<const std::uint64_t> b_aux_density;

  /// Throws bad_argument if the lengths contradict each other.
  [[nodiscard]] Shape shape() const;
};

/// The Montgomery form of a value from -7 to 7.
const Scalar& small_scalar(int value);

/// Cuts vectors into blocks and encodes each: packed, or raw where that is no larger. Values are
/// not checked. Any number of threads may append at once, in any order.
class Writer {
 public:
  Writer(const Writer&) = delete;
  Writer& operator=(const Writer&) = delete;
  virtual ~Writer() = default;

  /// `values` are those of `vector` from index `first` on.
  void append(Vector vector, std::uint32_t first, std::span<const Scalar> values);
  /// The same for values that are classified already: a byte each, from -7 to 7, or kEscapeCode for
  /// the next of `escapes`.
  void append_codes(Vector vector, std::uint32_t first, std::span<const std::int8_t> codes,
                    std::span<const Scalar> escapes);
  /// `count` density bits. `first` is a multiple of 64, and is the lowest bit of `words[0]`.
  void append_bits(Vector vector, std::uint32_t first, std::uint32_t count,
                   std::span<const std::uint64_t> words);

  /// A whole partition, on `threads` threads; zero takes one a core.
  void append(const Source& source, unsigned threads = 0);
  /// A whole partition that is encoded already.
  void append(const File& file, unsigned threads = 0);

 protected:
  explicit Writer(std::uint32_t block_values = kMaxBlockValues) : block_values_(block_values) {}

  /// Finds room for one block and has `fill` write all its `bytes` there.
  using Fill = std::function<void(std::byte*)>;
  virtual void store(std::size_t bytes, const Fill& fill) = 0;

 private:
  void append_block(Vector vector, std::uint32_t first, std::span<const Scalar> values);
  void copy_block(const File& file, const PlacedBlock& block);

  std::uint32_t block_values_;
};

/// Fills equal extents, such as the segments of a lease, one after the other. When they are full it
/// goes on counting, so that a second try can be sized exactly.
class ExtentWriter : public Writer {
 public:
  /// Each extent starts on a 32-byte boundary. With none, the writer only counts.
  ExtentWriter(std::vector<std::byte*> extents, std::size_t extent_bytes);

  [[nodiscard]] bool overflowed() const { return overflowed_; }
  /// Of all blocks, whether they fitted or not.
  [[nodiscard]] std::uint64_t total_bytes() const { return total_bytes_; }
  /// How many extents hold those blocks in whatever order they come, and `more_bytes` of blocks
  /// that are no larger.
  [[nodiscard]] std::uint64_t extents_needed(std::uint64_t more_bytes = 0) const;
  [[nodiscard]] const std::vector<std::uint32_t>& used_bytes() const { return used_bytes_; }

 private:
  void store(std::size_t bytes, const Fill& fill) override;

  std::vector<std::byte*> extents_;
  std::size_t extent_bytes_;
  std::mutex mutex_;
  std::vector<std::uint32_t> used_bytes_;
  std::size_t current_ = 0;
  std::uint64_t total_bytes_ = 0;
  std::size_t largest_block_bytes_ = 0;
  bool overflowed_ = false;
};

/// How many extents a partition should take, with a margin. A large Source is judged by a sample.
std::uint64_t estimate_extents(const Source& source, std::size_t extent_bytes);
std::uint64_t estimate_extents(const File& file, std::size_t extent_bytes);

/// A partition encoded in private memory, as one extent that starts on a page and may be pinned.
class Buffer {
 public:
  explicit Buffer(const Source& source);

  [[nodiscard]] View view() const { return {shape_, {memory().first(used_bytes_)}}; }
  /// Whole pages.
  [[nodiscard]] std::span<std::byte> memory() const { return {memory_.get(), bytes_}; }

 private:
  Shape shape_;
  std::size_t bytes_ = 0;
  std::size_t used_bytes_ = 0;
  std::shared_ptr<std::byte> memory_;
};

}  // namespace sealant::witness
