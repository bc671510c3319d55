// An SRS's points, wherever they lie. It holds as many in pinned memory as it is allowed, and reads
// the others, on threads of its own, shortly before they are wanted.
//
// A piece can be used as soon as it is read, as a device decodes what it is given. The platform
// decodes the kept pieces in place later, so that this is done only once. For a card that takes
// longer than reading them, and slows the host's part of its proofs. So a card only checks most
// pieces, and then decodes those of H, which each partition reads.
#pragma once

#include <array>
#include <chrono>
#include <condition_variable>
#include <deque>
#include <functional>
#include <future>
#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "io/base/error.h"
#include "prover/bases/read_plan.h"

namespace sealant::prover {

class BaseFiles;
class Platform;
class Selection;

/// The piece stays where it is while there is a handle. The store outlives it.
using PieceHandle = std::shared_ptr<const Piece>;

struct Allowance {
  std::uint64_t bytes = 0;
  /// Reads the pieces that it may keep before anyone asks for them.
  bool fill = false;
  /// Reads the others through the page cache, as there is room for them there.
  bool fill_page_cache = false;

  bool operator==(const Allowance&) const = default;
};

/// For any thread. After a read has failed for good, it reads no more, and throws that error at
/// whoever needs a read.
class BaseStore {
 public:
  /// So many pieces are read at once.
  static constexpr unsigned kReaders = 4;

  /// A reader that gets nothing from the disk for `patience` fails.
  BaseStore(std::unique_ptr<BaseFiles> files, Platform& platform,
            std::chrono::nanoseconds patience);
  BaseStore(const BaseStore&) = delete;
  BaseStore& operator=(const BaseStore&) = delete;
  /// Waits for the reads that are under way.
  ~BaseStore();

  [[nodiscard]] const PieceGrid& grid() const { return grid_; }
  [[nodiscard]] BaseFiles& files() const { return *files_; }
  [[nodiscard]] Platform& platform() const { return platform_; }

  /// Never waits: memory goes back as soon as no reader has it in hand.
  void allow(const Allowance& allowance);

  struct State {
    std::uint64_t kept_bytes = 0;
    std::uint64_t piece_bytes = 0;  ///< All memory for pieces: the ring's and that on its way too.
    std::uint64_t selection_bytes = 0;
    bool filled = false;  ///< It has each piece that it may keep, and found it sound.
    std::optional<Error> failure;
    bool prepared_failed = false;  ///< The failure is the prepared file's.
  };
  [[nodiscard]] State state() const;
  /// Waits until it is filled and has no more to decode, or for the failure that it returns.
  std::optional<Error> await_filled();

  /// Null unless the piece is kept.
  [[nodiscard]] PieceHandle kept(PieceNumber piece);
  [[nodiscard]] bool keeps(Query query) const;
  /// The piece that last passed through the ring. A pass that starts there shares its reads.
  [[nodiscard]] std::optional<BaseRange> latest_streamed() const;

  /// The latest that `select` made. It is dropped when the allowance falls to nothing.
  [[nodiscard]] std::shared_ptr<const Selection> selection() const;
  /// Runs `make` on a reading thread. The future is ready when selection() has its result.
  std::future<std::shared_ptr<const Selection>> select(
      std::function<std::shared_ptr<const Selection>()> make);

  /// Throws if a read has failed, or the disk has given nothing for too long since `since`.
  void require_progress(std::chrono::steady_clock::time_point since) const;
  /// Why a device may have failed to decode these points of one piece: nothing if the file and the
  /// memory have them right. A damaged file fails the store, and a damaged piece is read again.
  [[nodiscard]] std::optional<Error> find_damage(const BaseRange& range);
  /// The same for points that the host failed to decode.
  [[nodiscard]] Error damage_in(const BaseRange& range);

 private:
  friend class BaseCursor;
  using Lock = std::unique_lock<std::mutex>;
  using Task = std::function<void(Lock&)>;
  struct Buffer;

  /// So many are decoded meanwhile: one on a device, and two in the host's check of its work.
  static constexpr unsigned kDecoders = 3;
  static constexpr unsigned kThreads = kReaders + kDecoders;

  void dispatch();
  Task next_task();
  Task start_read(const ReadStep& step);
  Task start_drop(PieceNumber piece);
  Task start_decoding();
  void read(Buffer& buffer, PieceNumber piece, bool keep, bool fill_page_cache) const;
  [[nodiscard]] bool passes_check(PieceNumber piece, const Buffer& buffer) const;
  void decode(PieceNumber piece, std::span<std::byte> bytes) const;
  PieceHandle hand_out(PieceNumber piece);
  [[nodiscard]] bool present(PieceNumber piece) const;
  /// Whether a kept piece needs no more checking or decoding.
  [[nodiscard]] bool is_final(PieceNumber piece) const;
  [[nodiscard]] bool filled() const;

  const std::unique_ptr<BaseFiles> files_;
  const PieceGrid& grid_;
  Platform& platform_;
  const std::chrono::nanoseconds patience_;

  mutable std::mutex mutex_;
  std::condition_variable changed_;
  Allowance allowance_;
  Holding holding_;
  std::vector<PieceState> states_;
  std::vector<std::shared_ptr<Buffer>> buffers_;  ///< Null until a piece has arrived.
  std::uint64_t piece_bytes_ = 0;
  std::uint64_t uses_ = 0;
  std::optional<PieceNumber> latest_streamed_;
  std::vector<const Outlook*> outlooks_;
  std::deque<Task> tasks_;
  std::shared_ptr<const Selection> selection_;
  std::optional<Error> failure_;
  std::set<PieceNumber> decoding_;
  unsigned reading_ = 0;
  bool stopping_ = false;
  std::array<bool, kThreads> busy_{};
  std::array<std::future<void>, kThreads> threads_;
};

/// One reader's way through a store. For any thread.
class BaseCursor {
 public:
  /// Called every few milliseconds of a wait for the disk. It may throw.
  using Waiting = std::function<void()>;

  explicit BaseCursor(BaseStore& store);
  BaseCursor(const BaseCursor&) = delete;
  BaseCursor& operator=(const BaseCursor&) = delete;
  ~BaseCursor();

  /// Says what it will ask for, in order, in place of what it said before.
  void expect(std::span<const BaseRange> ranges);
  /// The piece with the first point of `range`. If `range` reaches that piece's end, the piece is
  /// no longer expected. Hold at most one that is not kept, and none while waiting for another.
  PieceHandle get(const BaseRange& range, const Waiting& waiting);

 private:
  BaseStore& store_;
  Outlook outlook_;
};

}  // namespace sealant::prover
