// Brings each bucket's entries together, in no particular order: first by bin, and then by bucket
// within each bin. That moves 20 bytes for each entry, where a radix sort moves 52.
//
// Each of the two passes counts, sums the counts into cursors, and distributes. A bin's entries lie
// band by band, so that one word holds all else about each: a second array, of half words, would
// double the first pass's time.
#include "cuda/device/launch.cuh"
#include "cuda/msm/lists.h"
#include "cuda/msm/terms.cuh"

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

struct Grouping {
  MsmPlan plan;
  Workspace work;
  Terms terms;
  Chunk chunk;
};

/// A tile of one window's digits, whose lists are that window's bins.
class DigitTile {
 public:
  static constexpr const char* kName = "grouping by bin";

  SEALANT_INLINE DigitTile(const Grouping& grouping, u32 block)
      : log_bin_(grouping.plan.log_bin()) {
    const auto& [plan, work, terms, chunk] = grouping;
    const u32 window = block % plan.windows;
    const u32 first = block / plan.windows * kTileEntries;
    const u32 band = first >> plan.log_band;
    size = smaller(kTileEntries, chunk.count - first);
    first_bin_ = plan.first_bucket(window) >> log_bin_;
    cursors = work.band_cursors + (band * plan.bins()) + first_bin_;
    target = work.entries.spare;
    digits_ = work.entries.current + plan.first_digit(window) + first;
    first_in_band_ = first - (band << plan.log_band);
  }

  [[nodiscard]] SEALANT_INLINE u32 key(u32 i) const { return i < size ? digits_[i] : kZeroDigit; }
  [[nodiscard]] SEALANT_INLINE static bool has_entry(u32 /*i*/, u32 key) {
    return key != kZeroDigit;
  }
  [[nodiscard]] SEALANT_INLINE u32 list_of(u32 key) const {
    return ((key & ~kNegated) >> log_bin_) - first_bin_;
  }
  /// Gives the entry of item i, which has that key.
  [[nodiscard]] SEALANT_INLINE auto entries() const {
    return [this](u32 i, u32 key) {
      return (key & (kNegated | ((1U << log_bin_) - 1))) | ((first_in_band_ + i) << kMaxLogBin);
    };
  }

  u32 size;
  u32* cursors;
  u32* target;

 private:
  u32 log_bin_;
  u32 first_bin_;
  u32 first_in_band_;
  const u32* digits_;
};

/// A tile of one bin's entries, whose lists are that bin's buckets. The cursor of bucket i is
/// bucket_begin[i + 1], which ends up where the next bucket begins.
class BinTile {
 public:
  static constexpr const char* kName = TileKernel::kName;

  SEALANT_INLINE BinTile(const Grouping& grouping, u32 block)
      : grouping_(grouping), tile_(grouping.work.tiles[block]) {
    size = tile_.size;
    cursors = grouping.work.bucket_begin + 1 + (tile_.bin << grouping.plan.log_bin());
    target = grouping.work.entries.current;
  }

  [[nodiscard]] SEALANT_INLINE u32 key(u32 i) const {
    return i < size ? grouping_.work.entries.spare[tile_.begin + i] : 0;
  }
  [[nodiscard]] SEALANT_INLINE bool has_entry(u32 i, u32 /*key*/) const { return i < size; }
  [[nodiscard]] SEALANT_INLINE static u32 list_of(u32 key) { return key % kMaxLists; }
  /// Likewise, for rising i.
  [[nodiscard]] SEALANT_INLINE auto entries() const {
    const u32* const ends = grouping_.work.band_ends + (tile_.bin * grouping_.plan.bands());
    return [this, ends, band = tile_.first_band, end = ends[tile_.first_band]](u32 i,
                                                                               u32 key) mutable {
      while (end <= tile_.begin + i) end = ends[++band];
      const u32 place = (band << grouping_.plan.log_band) + ((key & ~kNegated) >> kMaxLogBin);
      return base_at(place) | (key & kNegated);
    };
  }

  u32 size;
  u32* cursors;
  u32* target;

 private:
  [[nodiscard]] SEALANT_INLINE u32 base_at(u32 place) const {
    const auto& [plan, work, terms, chunk] = grouping_;
    if (plan.shape.resident && terms.density.words != nullptr) return work.term_bases[place];
    return (plan.shape.resident ? chunk.first : 0) + term_in_chunk(terms, chunk, place);
  }

  const Grouping& grouping_;
  Tile tile_;
};

/// One bin per thread. Turns the counts of its bands into cursors.
struct PlaceBands : LightKernel {
  static constexpr const char* kName = DigitTile::kName;

  Workspace work;
  u32 bins;
  u32 bands;

  SEALANT_INLINE void operator()(u32 bin) const {
    u32 end = work.bin_begin[bin];
    for (u32 band = 0; band < bands; ++band) {
      end += std::exchange(work.band_cursors[(band * bins) + bin], end);
      work.band_ends[(bin * bands) + band] = end;
    }
  }
};

/// One tile per thread. Those of bin b have the numbers from b + (its begin / kTileEntries) up.
struct ListTiles : LightKernel {
  static constexpr const char* kName = TileKernel::kName;

  Workspace work;
  u32 bins;
  u32 bands;

  SEALANT_INLINE void operator()(u32 number) const {
    const auto first_tile = [this](u32 bin) { return bin + (work.bin_begin[bin] / kTileEntries); };
    u32 bin = 0;
    for (u32 step = kMaxBins / 2; step > 0; step /= 2) {
      if (bin + step < bins && first_tile(bin + step) <= number) bin += step;
    }
    const u32 end = work.bin_begin[bin + 1];
    const u32 begin =
        smaller(end, work.bin_begin[bin] + ((number - first_tile(bin)) * kTileEntries));
    work.tiles[number] = {bin, count_below(work.band_ends + (bin * bands), bands, begin + 1), begin,
                          smaller(kTileEntries, end - begin)};
  }
};

/// Adds each tile's counts to its buckets'.
struct CountBuckets : TileKernel {
  static constexpr u32 kBlocks = 3;
  using Shared = std::array<u32, kMaxLists>;

  Grouping grouping;

  SEALANT_INLINE void operator()(u32 block, Shared& counts) const {
    const BinTile tile(grouping, block);
    if (tile.size == 0) return;
    PerThread<std::array<u32, kTurns>, kThreads> keys;
    each_thread<kThreads>([&](u32 thread) {
      each_turn<kTurns>(thread, [&](u32 turn, u32 i) { keys[thread][turn] = tile.key(i); });
      each_turn<kListTurns>(thread, [&](u32, u32 list) { counts[list] = 0; });
    });
    each_thread<kThreads>([&](u32 thread) {
      each_turn<kTurns>(thread, [&](u32 turn, u32 i) {
        if (i < tile.size) add_and_get_old(&counts[BinTile::list_of(keys[thread][turn])], 1);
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

  Grouping grouping;

  SEALANT_INLINE void operator()(u32 block, Shared& shared) const {
    const Source tile(grouping, block);
    if (tile.size == 0) return;
    PerThread<Held, kThreads> held;
    each_thread<kThreads>([&](u32 thread) {
      each_turn<kTurns>(thread, [&](u32 turn, u32 i) { held[thread].items[turn] = tile.key(i); });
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
        held[thread].places[turn] = slot + shared.lists[tile.list_of(shared.slots[slot])];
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
    each_turn<kTurns>(thread, [&](u32 turn, u32 i) {
      const u32 key = held.items[turn];
      // With no branch, the thread's atomic operations overlap.
      const bool zero = !tile.has_entry(i, key);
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
    auto entry = tile.entries();
    each_turn<kTurns>(thread, [&](u32 turn, u32 i) {
      const u32 key = held.items[turn];
      if (!tile.has_entry(i, key)) return;
      held.slots[turn] += shared.first_slots[tile.list_of(key)];
      shared.slots[held.slots[turn]] = key;
      held.items[turn] = entry(i, key);
    });
    each_turn<kListTurns>(thread, [&](u32 turn, u32 list) {
      shared.lists[list] = held.distances[turn] - shared.first_slots[list];
    });
  }
};

}  // namespace

void group_entries(Stream& stream, const MsmPlan& plan, const Terms& terms, Chunk chunk,
                   const Workspace& work) {
  const Grouping grouping{plan, work, terms, chunk};
  sum_prefixes(stream, work.bin_begin, plan.bins() + 1, work.sort_scratch);
  launch_threads(stream, plan.bins(), PlaceBands{{}, work, plan.bins(), plan.bands()});
  launch_blocks(stream, plan.windows * divide_up(chunk.count, kTileEntries),
                Distribute<DigitTile>{{}, grouping});

  launch_threads(stream, plan.tiles(), ListTiles{{}, work, plan.bins(), plan.bands()});
  stream.clear(work.bucket_begin, (plan.buckets() + 1) * sizeof(u32));
  launch_blocks(stream, plan.tiles(), CountBuckets{{}, grouping});
  sum_prefixes(stream, work.bucket_begin + 1, plan.buckets(), work.sort_scratch);
  launch_blocks(stream, plan.tiles(), Distribute<BinTile>{{}, grouping});
}

}  // namespace sealant::cuda
