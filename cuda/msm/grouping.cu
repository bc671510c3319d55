// Brings each bucket's entries together, in no particular order: first by bin, and then by bucket
// within each bin. That moves 18 bytes for each entry, where a radix sort moves 52.
//
// Each of the two passes counts, sums the counts into cursors, and distributes. The cursor of list
// i is begin[i + 1], which ends up where the next list begins.
#include "cuda/device/launch.cuh"
#include "cuda/msm/lists.h"

namespace sealant::cuda {
namespace {

constexpr u32 kMaxLists = 1U << kMaxLogBin;

/// The shape of a kernel in which a block takes a tile.
struct TileKernel {
  static constexpr const char* kName = "grouping by bucket";
  static constexpr u32 kThreads = 512;
  static constexpr u32 kBlocks = 2;
  static constexpr u32 kTurns = kTileEntries / kThreads;
  static constexpr u32 kListTurns = kMaxLists / kThreads;

  /// Calls body(turn, item) for the thread's share of up to kCount * kThreads items.
  template <u32 kCount, class Body>
  SEALANT_INLINE static void each_turn(u32 thread, const Body& body) {
    SEALANT_UNROLL
    for (u32 turn = 0; turn < kCount; ++turn) body(turn, thread + (turn * kThreads));
  }
};

/// A tile of one window's digits, whose lists are that window's bins. Neighbouring blocks take the
/// same terms, so that their bases are in the cache.
class DigitTile {
 public:
  static constexpr const char* kName = "grouping by bin";

  SEALANT_INLINE DigitTile(const MsmPlan& plan, const Workspace& work, u32 term_count, u32 block)
      : work_(work), log_bin_(plan.log_bin()) {
    const u32 window = block % plan.windows;
    const u32 first = block / plan.windows * kTileEntries;
    size = smaller(kTileEntries, term_count - first);
    first_bin_ = plan.first_bucket(window) >> log_bin_;
    cursors = work.bin_begin + 1 + first_bin_;
    target = work.entries.spare;
    digits_ = work.entries.current + plan.first_digit(window) + first;
    bases_ = work.term_bases + first;
  }

  [[nodiscard]] SEALANT_INLINE u32 key(u32 i) const { return digits_[i]; }
  [[nodiscard]] SEALANT_INLINE u32 entry(u32 i, u32 key) const {
    return bases_[i] | (key & kNegated);
  }
  [[nodiscard]] SEALANT_INLINE u32 list_of(u32 key) const {
    return ((key & ~kNegated) >> log_bin_) - first_bin_;
  }
  SEALANT_INLINE void write_key(u32 place, u32 key) const {
    work_.buckets_in_bin[place] = static_cast<u16>(key & ((1U << log_bin_) - 1));
  }

  u32 size;
  u32* cursors;
  u32* target;

 private:
  const Workspace& work_;
  u32 log_bin_;
  u32 first_bin_;
  const u32* digits_;
  const u32* bases_;
};

/// A tile of one bin's entries, whose lists are that bin's buckets.
class BinTile {
 public:
  static constexpr const char* kName = TileKernel::kName;

  SEALANT_INLINE BinTile(const MsmPlan& plan, const Workspace& work, u32 /*term_count*/,
                         u32 block) {
    const Tile tile = work.tiles[block];
    size = tile.size;
    cursors = work.bucket_begin + 1 + (tile.bin << plan.log_bin());
    target = work.entries.current;
    keys_ = work.buckets_in_bin + tile.begin;
    entries_ = work.entries.spare + tile.begin;
  }

  [[nodiscard]] SEALANT_INLINE u32 key(u32 i) const { return keys_[i]; }
  [[nodiscard]] SEALANT_INLINE u32 entry(u32 i, u32 /*key*/) const { return entries_[i]; }
  [[nodiscard]] SEALANT_INLINE static u32 list_of(u32 key) { return key; }
  SEALANT_INLINE static void write_key(u32 /*place*/, u32 /*key*/) {}

  u32 size;
  u32* cursors;
  u32* target;

 private:
  const u16* keys_;
  const u32* entries_;
};

/// One tile per thread. Those of bin b have the numbers from b + (its begin / kTileEntries) up.
struct ListTiles : LightKernel {
  static constexpr const char* kName = TileKernel::kName;

  Workspace work;
  u32 bins;

  SEALANT_INLINE void operator()(u32 number) const {
    const auto first_tile = [this](u32 bin) { return bin + (work.bin_begin[bin] / kTileEntries); };
    u32 bin = 0;
    for (u32 step = kMaxBins / 2; step > 0; step /= 2) {
      if (bin + step < bins && first_tile(bin + step) <= number) bin += step;
    }
    const u32 end = work.bin_begin[bin + 1];
    const u32 begin =
        smaller(end, work.bin_begin[bin] + ((number - first_tile(bin)) * kTileEntries));
    work.tiles[number] = {bin, begin, smaller(kTileEntries, end - begin)};
  }
};

/// Adds each tile's counts to its buckets'.
struct CountBuckets : TileKernel {
  static constexpr u32 kBlocks = 3;
  using Shared = std::array<u32, kMaxLists>;

  MsmPlan plan;
  Workspace work;

  SEALANT_INLINE void operator()(u32 block, Shared& counts) const {
    const BinTile tile(plan, work, 0, block);
    if (tile.size == 0) return;
    PerThread<std::array<u32, kTurns>, kThreads> keys;
    each_thread<kThreads>([&](u32 thread) {
      each_turn<kTurns>(thread, [&](u32 turn, u32 i) {
        keys[thread][turn] = i < tile.size ? tile.key(i) : kZeroDigit;
      });
      each_turn<kListTurns>(thread, [&](u32, u32 list) { counts[list] = 0; });
    });
    each_thread<kThreads>([&](u32 thread) {
      each_turn<kTurns>(thread, [&](u32 turn, u32) {
        if (keys[thread][turn] != kZeroDigit) add_and_get_old(&counts[keys[thread][turn]], 1);
      });
    });
    each_thread<kThreads>([&](u32 thread) {
      each_turn<kListTurns>(thread, [&](u32, u32 list) {
        if (counts[list] != 0) add_and_get_old(tile.cursors + list, counts[list]);
      });
    });
  }
};

/// Appends each of a tile's entries to its list. They are grouped in shared memory first, so that
/// neighbouring threads write to neighbouring places. Bound by memory, as most runs end inside
/// a sector.
template <class Source>
struct Distribute : TileKernel {
  static constexpr const char* kName = Source::kName;
  struct Shared {
    std::array<u32, kTileEntries> slots;  ///< The keys, and then the entries.
    /// Each list's count, and then how far its places lie from its slots.
    std::array<u32, kMaxLists> lists;
    std::array<u16, kMaxLists> first_slots;
    u32 used_slots;
  };
  struct Held {
    std::array<u32, kTurns> items;  ///< The keys, and then the entries.
    std::array<u32, kTurns> slots;
    std::array<u32, kTurns> places;
    std::array<u32, kListTurns> distances;
  };

  MsmPlan plan;
  Workspace work;
  u32 term_count;

  SEALANT_INLINE void operator()(u32 block, Shared& shared) const {
    const Source tile(plan, work, term_count, block);
    if (tile.size == 0) return;
    PerThread<Held, kThreads> held;
    each_thread<kThreads>([&](u32 thread) {
      each_turn<kTurns>(thread, [&](u32 turn, u32 i) {
        held[thread].items[turn] = i < tile.size ? tile.key(i) : kZeroDigit;
      });
      each_turn<kListTurns>(thread, [&](u32, u32 list) { shared.lists[list] = 0; });
      if (thread == 0) shared.used_slots = 0;
    });
    each_thread<kThreads>([&](u32 thread) { rank(tile, thread, held[thread], shared); });
    each_thread<kThreads>([&](u32 thread) { reserve(tile, thread, held[thread], shared); });
    each_thread<kThreads>([&](u32 thread) { group_keys(tile, thread, held[thread], shared); });
    const u32 used_slots = shared.used_slots;
    each_thread<kThreads>([&](u32 thread) {
      each_turn<kTurns>(thread, [&](u32 turn, u32 slot) {
        if (slot >= used_slots) return;
        const u32 key = shared.slots[slot];
        held[thread].places[turn] = slot + shared.lists[tile.list_of(key)];
        tile.write_key(held[thread].places[turn], key);
      });
    });
    each_thread<kThreads>([&](u32 thread) {
      each_turn<kTurns>(thread, [&](u32 turn, u32) {
        const u32 slot = held[thread].slots[turn];
        if (slot != kNoSlot) shared.slots[slot] = held[thread].items[turn];
      });
    });
    each_thread<kThreads>([&](u32 thread) {
      each_turn<kTurns>(thread, [&](u32 turn, u32 slot) {
        if (slot < used_slots) tile.target[held[thread].places[turn]] = shared.slots[slot];
      });
    });
  }

  /// Numbers the tile's entries within each list.
  SEALANT_INLINE static void rank(const Source& tile, u32 thread, Held& held, Shared& shared) {
    each_turn<kTurns>(thread, [&](u32 turn, u32) {
      const u32 key = held.items[turn];
      // With no branch, the thread's atomic operations overlap.
      const bool zero = key == kZeroDigit;
      const u32 number =
          add_and_get_old(&shared.lists[zero ? thread : tile.list_of(key)], zero ? 0 : 1);
      held.slots[turn] = zero ? kNoSlot : number;
    });
  }

  /// Gives each list its slots in the tile, and its places in memory.
  SEALANT_INLINE static void reserve(const Source& tile, u32 thread, Held& held, Shared& shared) {
    std::array<u32, kListTurns> counts;
    u32 total = 0;
    each_turn<kListTurns>(thread, [&](u32 turn, u32 list) {
      counts[turn] = shared.lists[list];
      total += counts[turn];
      held.distances[turn] =
          counts[turn] == 0 ? 0 : add_and_get_old(tile.cursors + list, counts[turn]);
    });
    u32 slot = draw_numbers(&shared.used_slots, total);
    each_turn<kListTurns>(thread, [&](u32 turn, u32 list) {
      shared.first_slots[list] = static_cast<u16>(slot);
      slot += counts[turn];
    });
  }

  /// Puts the keys in their slots, and takes the entries in their stead.
  SEALANT_INLINE static void group_keys(const Source& tile, u32 thread, Held& held,
                                        Shared& shared) {
    each_turn<kTurns>(thread, [&](u32 turn, u32 i) {
      const u32 key = held.items[turn];
      if (key == kZeroDigit) return;
      held.slots[turn] += shared.first_slots[tile.list_of(key)];
      shared.slots[held.slots[turn]] = key;
      held.items[turn] = tile.entry(i, key);
    });
    each_turn<kListTurns>(thread, [&](u32 turn, u32 list) {
      shared.lists[list] = held.distances[turn] - shared.first_slots[list];
    });
  }
};

}  // namespace

void group_entries(Stream& stream, const MsmPlan& plan, u32 term_count, const Workspace& work) {
  sum_prefixes(stream, work.bin_begin + 1, plan.bins(), work.sort_scratch);
  launch_blocks(stream, plan.windows * divide_up(term_count, kTileEntries),
                Distribute<DigitTile>{{}, plan, work, term_count});

  launch_threads(stream, plan.tiles(), ListTiles{{}, work, plan.bins()});
  stream.clear(work.bucket_begin, (plan.buckets() + 1) * sizeof(u32));
  launch_blocks(stream, plan.tiles(), CountBuckets{{}, plan, work});
  sum_prefixes(stream, work.bucket_begin + 1, plan.buckets(), work.sort_scratch);
  launch_blocks(stream, plan.tiles(), Distribute<BinTile>{{}, plan, work, term_count});
}

}  // namespace sealant::cuda
