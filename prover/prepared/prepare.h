// Bases with which a proof needs four transforms in place of six, and no term for a row whose a and
// b are both zero.
//
// With D = x d/dx, differentiating a b - c = h (x^n - 1) gives n h = a Db + b Da - Dc on the
// domain. So where F(p)[i] is the sum of p[k] w^(-i k), the proof's sum over the points H is
//
//   <(a Db + b Da) / n^2, F(H)>  +  <c, F(-k H[k] / n^2)>
//
// F(H) takes the place of H. The second sum is linear in the variables, so it is added to the
// points L once, and a proof never reads c.
#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>

#include "io/base/units.h"
#include "prover/platform.h"
#include "prover/prepared/circuit_rows.h"

namespace sealant::prover::prepared {

/// The two transforms above.
enum class Transform : std::uint8_t { for_c, for_h };

struct Options {
  /// Called between short steps, where it may also wait.
  Progress progress;
  /// A transform's state is saved after the first stage that ends this long after the last save.
  Nanoseconds save_interval = 60 * kSecond;
  /// Writes a transform's result from a test set-up's secrets. Such bases are not checked.
  std::function<void(Transform, std::span<G1Affine> pinned)> known_transform;
};

/// The most host memory that prepare() takes.
std::uint64_t memory_to_prepare(const SrsSizes& sizes);

/// Writes the prepared bases of an open `.params` file to `path`, and checks them against it. After
/// a stop or a kill, the next call goes on from the last saved state. Throws cancelled, io_failed,
/// srs_mismatch if the file is not the circuit's, or device_failed if the check fails.
void prepare(int fd, const std::string& label, const CircuitRows& circuit, Platform& platform,
             const std::string& path, const Options& options = {});

}  // namespace sealant::prover::prepared
