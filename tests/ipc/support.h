// What the tests of this folder share.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "io/base/error.h"
#include "ipc/witness/writer.h"

namespace sealant::test {

/// Checks that `action` throws an Error with `code` whose message has `words` in it.
void check_error(Code code, const std::string& words, const std::function<void()>& action);

/// By blst, so that the encoder's own table is not its judge.
witness::Scalar montgomery(std::int64_t value);

/// A witness as plain vectors. It satisfies no circuit.
struct Plain {
  std::array<std::vector<witness::Scalar>, 5> scalars;  ///< By witness::Vector.
  std::array<std::vector<std::uint64_t>, 3> densities;  ///< Zero past their ends.

  /// Values from -9 to 9, and `full_width_share` of random ones.
  static Plain random(witness::Shape shape, double full_width_share, std::uint64_t seed);
  static Plain decode(const witness::View& view);
  /// Of a witness file, by way of a segment.
  static Plain read(const std::string& path);

  [[nodiscard]] witness::Source source() const;
  bool operator==(const Plain&) const = default;
};

std::span<const std::byte> as_bytes(const std::string& text);

std::size_t open_descriptors();

/// Runs `action` in a child process that has a copy of this one's descriptors.
class Forked {
 public:
  explicit Forked(const std::function<void()>& action);
  Forked(const Forked&) = delete;
  Forked& operator=(const Forked&) = delete;
  ~Forked() { kill(); }

  /// Returns when it is gone.
  void kill();

 private:
  int pid_;
};

}  // namespace sealant::test
