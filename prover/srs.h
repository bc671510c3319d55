// A circuit's proving parameters in host memory.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "io/file.h"
#include "io/queries.h"
#include "prover/curve.h"

namespace sealant::prover {

class Platform;

inline constexpr unsigned kMaxLogDomain = 27;

using io::kQueries;
using io::PerQuery;
using io::Progress;
using io::Query;

constexpr Group group_of(Query query) {
  return point_bytes(query) == sizeof(G2Affine) ? Group::g2 : Group::g1;
}

struct VerifyingKey {
  G1Affine alpha_g1;
  G1Affine beta_g1;
  G2Affine beta_g2;
  G2Affine gamma_g2;
  G1Affine delta_g1;
  G2Affine delta_g2;
  std::vector<G1Affine> ic;
};

/// The number of points in each section. `b` counts both b_g1 and b_g2.
struct SrsSizes {
  std::uint32_t ic = 0;
  std::uint32_t h = 0;
  std::uint32_t l = 0;
  std::uint32_t a = 0;
  std::uint32_t b = 0;

  bool operator==(const SrsSizes&) const = default;

  [[nodiscard]] constexpr PerQuery<std::uint32_t> points() const { return {{h, l, a, b, b}}; }
  /// A power of two, at most 2^kMaxLogDomain.
  [[nodiscard]] std::uint32_t domain() const { return h + 1; }
  /// Every input has a row and is in A, and no query is longer than the list of variables.
  [[nodiscard]] bool fits_a_circuit() const {
    const std::uint64_t variables = std::uint64_t{ic} + l;
    return ic >= 1 && ic <= domain() && a >= ic && a <= variables && b <= variables;
  }
  [[nodiscard]] std::uint64_t bytes() const {
    return ((std::uint64_t{ic} + h + l + a + b) * sizeof(G1Affine)) + (b * sizeof(G2Affine));
  }
};

/// Immutable once loaded. Sections keep the file's order.
struct Srs {
  /// Each section starts on a page and is pinned in pieces of this size, which no copy to a device
  /// may span. A piece holds whole points.
  static constexpr std::size_t kPieceBytes = std::size_t{384} << 20;

  std::uint64_t id = 0;  ///< Differs between any two loads in a process.
  SrsSizes sizes;
  VerifyingKey vk;
  std::span<const G1Affine> h;
  std::span<const G1Affine> l;
  std::span<const G1Affine> a;
  std::span<const G1Affine> b_g1;
  std::span<const G2Affine> b_g2;
  /// Whether h and l are those of prover/prepared/prepare.h. Then h has a point for each row, and l
  /// has one for each input before those of the aux values.
  bool prepared = false;
  /// If prepared: the rows in which one is to be taken out of a. Empty if there are none.
  std::vector<std::uint64_t> bit_rows;
  std::string prepared_problem;  ///< Why a prepared file was passed over.
  bool insecure = false;         ///< Made by a test set-up, whose secrets are known.
  std::string read_method;  ///< "page cache", "io_uring direct", "io_uring buffered" or "pread".
  std::string fallback;     ///< Why a slower read method was used; empty if none was.
  std::shared_ptr<void> storage;  ///< Owns the sections' memory and pins.

  [[nodiscard]] std::span<const std::byte> bytes(Query query) const {
    return PerQuery<std::span<const std::byte>>{{std::as_bytes(h), std::as_bytes(l),
                                                 std::as_bytes(a), std::as_bytes(b_g1),
                                                 std::as_bytes(b_g2)}}[query];
  }
};

struct LoadOptions {
  /// Throws fallback_refused rather than read with pread.
  bool require_io_uring = false;
  Progress progress;
  /// Prepared bases, which are used if the file is there and sound.
  std::string prepared_path;
};

/// Reads only the layout of an open `.params` file. `label` names it in messages.
/// Throws srs_truncated, srs_corrupt, limit_exceeded or io_failed.
SrsSizes read_srs_sizes(int fd, const std::string& label);

/// Loads an open `.params` file, pinned for `platform`, and checks that each point is on its curve.
/// Pieces are decoded while later ones are read. Throws as read_srs_sizes does.
std::shared_ptr<const Srs> load_srs(int fd, const std::string& label, Platform& platform,
                                    const LoadOptions& options = {});

/// Reads the key at the start of an open `.vk` or `.params` file, and checks that its points are in
/// their groups.
VerifyingKey load_verifying_key(int fd, const std::string& label);

/// The checks of load_srs and load_verifying_key, on the CPU and in a few MiB of memory for each
/// core. The error names the first bad point.
void check_srs_points(int fd, const std::string& label, const Progress& progress = {});

}  // namespace sealant::prover
