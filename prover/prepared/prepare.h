// Bases with which a proof needs four transforms in place of six, and no term for a row whose a'
// and b are both zero.
//
// With D = x d/dx, differentiating a b - c = h (x^n - 1) gives n h = a Db + b Da - Dc on the
// domain. Let F(p)[i] be the sum of p[k] w^(-i k), e be one in the bit rows, and a' be a - e. Then
// the proof's sum over the points H is
//
//   <(a' Db + b Da') / n^2, for_h>  +  <b, for_b>  +  <c, for_c>
//
//   for_h = F(H)
//   for_b = (F(k F(e for_h)[-k] / n) + De for_h) / n^2
//   for_c = F(-k H[k] / n^2)
//
// for_h takes the place of H. The other two sums are linear in the variables, so they are added to
// the points L once, and a proof never reads c.
#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>

#include "io/base/units.h"
#include "prover/platform.h"
#include "prover/prepared/file.h"

namespace sealant::prover::prepared {

struct Options {
  /// Called between short steps, by one thread at a time, where it may also wait.
  Progress progress;
  /// A vector is saved after the first stage that ends this long after the last save.
  Nanoseconds save_interval = 120 * kSecond;
  /// Called whenever all that is done so far is on the disk.
  std::function<void()> saved;
  /// Stands in for `progress` during a save. If it says yes, the work stops, and loses the vector.
  std::function<bool()> cuts_save;
  /// Writes a step's vector from a test set-up's secrets. Such bases are not checked.
  std::function<void(Step, std::span<const std::uint64_t> bit_rows, std::span<G1Affine> pinned)>
      known_transform;
};

/// The most host memory that prepare() takes: little more than H has.
std::uint64_t memory_to_prepare(const SrsSizes& sizes);
/// The most that its file takes of the disk.
std::uint64_t disk_to_prepare(const SrsSizes& sizes);

/// Writes the prepared bases of an open `.params` file to `path`, and checks them against it. After
/// a stop or a kill, the next call goes on from the last saved state. Throws cancelled, io_failed,
/// srs_mismatch if the file is not the circuit's, or device_failed if the check fails.
void prepare(int fd, const std::string& label, const CircuitRows& circuit, Platform& platform,
             const std::string& path, const Options& options = {});

}  // namespace sealant::prover::prepared
