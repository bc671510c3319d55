// How an MSM is cut up, for a card and an amount of memory. Values in, decisions out.
#pragma once

#include <cstddef>
#include <optional>

#include "cuda/device/qualifiers.h"
#include "cuda/tuning.h"
#include "prover/curve.h"

namespace sealant::cuda {

struct MsmShape {
  prover::Group group = prover::Group::g1;
  u32 terms = 0;
  u32 planes = 0;         ///< Zero for scalars.
  bool resident = false;  ///< Whether the bases are on the card.
};

/// A scalar, negated if above r / 2, is written in signed digits of this many bits in all.
inline constexpr u32 kDigitBits = 255;
inline constexpr u32 kMaxTaskLength = 255;
inline constexpr u32 kMaxPlanes = 16;
/// Batch-affine addition stops where a thread would share an inversion among fewer sums.
inline constexpr u32 kMinSumsPerInversion = 12;

/// Many buckets are first added in strips of 2 to this power: see MsmPlan::strips.
inline constexpr u32 kLogStrip = 4;

/// Entries are grouped by bin and then by bucket, a tile at a time. Shared memory bounds all three.
inline constexpr u32 kMaxLogBin = 11;
inline constexpr u32 kMaxBins = 1U << 13;
inline constexpr u32 kTileEntries = 1U << 13;
/// Between the two passes, an entry has its sign, its bucket in the bin, and its term's place in a
/// band.
inline constexpr u32 kLogBand = 31 - kMaxLogBin;
/// With fewer there would be too many bins.
inline constexpr u32 kMinWindows = 12;

/// Each term gives one entry per window, for the bucket of that digit. Buckets form equal rows: one
/// for each narrow window, two for each wide one. A row is cut into equal bins.
struct MsmPlan {
  MsmShape shape;
  u32 multiprocessors = 1;
  u32 windows = 1;
  u32 wide_windows = 0;     ///< The lowest windows, which have one bit more.
  u32 log_row = 0;          ///< A narrow window has one bit more than this.
  u32 chunk_terms = 0;      ///< Grouped and added at a time: all terms, or a power of two.
  u32 log_band = kLogBand;  ///< A chunk's terms form bands, each of whole tiles.
  u32 task_length = 0;      ///< A bucket with more entries is split among threads.
  u32 batch_threads = 0;    ///< In whole blocks. Zero for no batch-affine addition.
  bool fp64 = false;        ///< Chooses the field code, and so the form of the bases on the card.
  /// Whether the buckets end in affine form, as the bases of strips(). Only for a single chunk.
  bool by_strips = false;

  /// Sets the three fields about windows.
  void split_into(u32 window_count);

  /// The sum that does most of the reduction, in affine form. It makes two shorter rows of each
  /// row: the first leaves out the highest bits of a bucket's index, and the second the lowest.
  [[nodiscard]] MsmPlan strips() const;

  [[nodiscard]] constexpr u32 rows() const { return windows + wide_windows; }
  [[nodiscard]] constexpr u32 buckets() const { return rows() << log_row; }
  [[nodiscard]] constexpr u32 log_buckets(u32 window) const {
    return log_row + (window < wide_windows ? 1 : 0);
  }
  [[nodiscard]] constexpr u32 first_bucket(u32 window) const {
    return (window + (window < wide_windows ? window : wide_windows)) << log_row;
  }
  [[nodiscard]] constexpr u32 log_bin() const {
    return log_row < kMaxLogBin ? log_row : kMaxLogBin;
  }
  [[nodiscard]] constexpr u32 bins() const { return buckets() >> log_bin(); }
  [[nodiscard]] constexpr u32 bands() const { return divide_up(chunk_terms, 1U << log_band); }
  /// No tile holds entries of two bins.
  [[nodiscard]] constexpr u32 tiles() const { return bins() + (entries() / kTileEntries); }
  [[nodiscard]] constexpr u32 entries() const { return chunk_terms * windows; }
  /// Each window's digits start on a line, so that no write covers half a sector.
  [[nodiscard]] constexpr u32 first_digit(u32 window) const {
    return window * round_up(chunk_terms, 32U);
  }
  /// Each multiple of task_length in the grouped entries can start a further task of a bucket.
  [[nodiscard]] constexpr u32 slots() const { return divide_up(entries(), task_length); }
  [[nodiscard]] constexpr u32 tasks() const { return buckets() + slots(); }
};

/// The fastest plan, by a model of the costs, that needs at most `scratch_bytes`.
std::optional<MsmPlan> plan_msm(const MsmShape& shape, const CardTuning& tuning,
                                std::size_t scratch_bytes);

}  // namespace sealant::cuda
