// An MSM's arrays in its scratch memory.
#pragma once

#include <array>
#include <cstddef>
#include <span>

#include "cuda/device/primitives.h"
#include "cuda/msm/plan.h"

namespace sealant::cuda {

/// An entry is the index of a base, with this bit set if the base is subtracted.
inline constexpr u32 kNegated = 1U << 31;
/// Any other digit is a bucket's number, with that bit likewise.
inline constexpr u32 kZeroDigit = ~0U;
inline constexpr u32 kNoSlot = ~0U;

/// A run of one bin's entries.
struct Tile {
  u32 bin;
  u32 first_band;
  u32 begin;
  u32 size;
};

/// Tasks are ordered by falling length, so those that have an entry at step s are the first ones.
struct Steps {
  u32 count;  ///< Steps done by batch-affine addition: none, or at least two.
  std::array<u32, kMaxTaskLength + 1> tasks;   ///< At each step.
  std::array<u32, kMaxTaskLength + 1> offset;  ///< Of each step in the entries stored by step.
};

/// A task is a run of grouped entries that one thread adds up. Task b is the start of bucket b, and
/// task buckets() + j is slot j.
struct Workspace {
  /// With no memory, it only measures.
  Workspace(const MsmPlan& plan, std::byte* memory);

  /// XYZZ points, or affine ones for a plan by strips. All else lasts for one chunk.
  std::byte* buckets;
  std::byte* strips;                       ///< For their Workspace, after the only chunk.
  std::array<std::byte*, 2> staged_bases;  ///< The first lies last: see Msm::fetch_ahead.

  /// The current array holds the digits, window by window, and then the entries by bucket. The
  /// spare one holds the entries by bin, and then by step.
  DoubleArray entries;
  u32* bucket_begin;
  u32* task_begin;
  DoubleArray task_shortfall;  ///< kMaxTaskLength less the length.
  DoubleArray task_order;
  u32* slot_bucket;
  u32* slot_first;  ///< The first slot of the same bucket, or kNoSlot for an unused slot.
  Steps* steps;

  // Until the tasks are ordered:
  u32* term_bases;  ///< Only of terms that have a density.
  u32* bin_begin;
  u32* band_cursors;  ///< For each band, those of its bins. They start as counts.
  u32* band_ends;     ///< For each bin, where the entries of each band end.
  Tile* tiles;
  std::span<std::byte> sort_scratch;
  // From then on, in the same memory:
  std::byte* slots;             ///< XYZZ points.
  std::byte* running_sums;      ///< Two field elements for each task.
  std::byte* running_products;  ///< For each thread, the inverse of its last sweep's product.
  u8* spoiled;                  ///< Tasks that met a case which affine addition does not cover.

  std::size_t bytes;
};

}  // namespace sealant::cuda
