#include "prover/bases/store.h"

#include <algorithm>
#include <format>
#include <ranges>

#include "io/base/text.h"
#include "prover/bases/files.h"
#include "prover/bases/selection.h"
#include "prover/decode.h"
#include "prover/host_memory.h"
#include "prover/parallel.h"
#include "prover/platform.h"

namespace sealant::prover {
namespace {

using Clock = std::chrono::steady_clock;
using Place = PieceState::Place;

constexpr auto kWaitingInterval = std::chrono::milliseconds(5);
/// These are decoded at once, so that a small file, such as WinningPoSt's, is finished when it is
/// read.
constexpr PieceNumber kPromptPieces = 16;

/// Runs `work` without the lock, and returns what it threw.
template <class Work>
std::optional<Error> unlocked(std::unique_lock<std::mutex>& lock, const Work& work) {
  std::optional<Error> failure;
  lock.unlock();
  try {
    work();
  } catch (const Error& error) {
    failure = error;
  } catch (const std::exception& other) {
    failure = Error(Code::out_of_memory,
                    std::format("reading parameters lacks memory or threads ({}). Raise this "
                                "process's limits.",
                                other.what()));
  }
  lock.lock();
  return failure;
}

}  // namespace

struct BaseStore::Buffer {
  std::size_t bytes = 0;
  HostMemory memory;
  Pin pin;  ///< After the memory, so that it is dropped before it.
  Piece piece;
  bool sound = false;  ///< Its points were decoded or checked.
};

BaseStore::BaseStore(std::unique_ptr<BaseFiles> files, Platform& platform,
                     std::chrono::nanoseconds patience)
    : files_(std::move(files)),
      grid_(files_->grid()),
      platform_(platform),
      patience_(patience),
      states_(grid_.pieces()),
      buffers_(grid_.pieces()) {}

BaseStore::~BaseStore() {
  Lock lock(mutex_);
  stopping_ = true;
  lock.unlock();
  for (std::future<void>& thread : threads_) {
    if (thread.valid()) thread.wait();
  }
}

void BaseStore::allow(const Allowance& allowance) {
  const Lock lock(mutex_);
  if (std::exchange(allowance_, allowance) == allowance) return;
  holding_ = Holding(grid_, allowance.bytes);
  dispatch();
}

bool BaseStore::present(PieceNumber piece) const {
  return buffers_[piece] != nullptr && !states_[piece].spoilt && !decoding_.contains(piece);
}

bool BaseStore::filled() const {
  for (PieceNumber piece = 0; piece < holding_.kept; ++piece) {
    const PieceState& state = states_[piece];
    if (state.place != Place::kept || state.spoilt || !buffers_[piece] || !buffers_[piece]->sound)
      return false;
  }
  return true;
}

BaseStore::State BaseStore::state() const {
  const Lock lock(mutex_);
  State state{.piece_bytes = piece_bytes_,
              .selection_bytes = selection_ ? selection_->bytes() : 0,
              .filled = filled(),
              .failure = failure_,
              .prepared_failed = files_->report().prepared_failed};
  for (const auto& buffer : buffers_) {
    if (buffer && buffer->piece.kept) state.kept_bytes += buffer->bytes;
  }
  return state;
}

std::optional<Error> BaseStore::await_filled() {
  Lock lock(mutex_);
  changed_.wait(lock, [this] {
    return failure_ ||
           (filled() && std::ranges::all_of(std::views::iota(0U, holding_.kept),
                                            std::bind_front(&BaseStore::is_final, this)));
  });
  return failure_;
}

PieceHandle BaseStore::kept(PieceNumber piece) {
  const Lock lock(mutex_);
  return present(piece) && states_[piece].place == Place::kept ? hand_out(piece) : nullptr;
}

bool BaseStore::keeps(Query query) const {
  const Lock lock(mutex_);
  return std::ranges::all_of(grid_.pieces_of(grid_.section(query)), [this](PieceNumber piece) {
    return buffers_[piece] != nullptr && states_[piece].place == Place::kept;
  });
}

std::optional<BaseRange> BaseStore::latest_streamed() const {
  const Lock lock(mutex_);
  return latest_streamed_ ? std::optional(grid_.range(*latest_streamed_)) : std::nullopt;
}

std::shared_ptr<const Selection> BaseStore::selection() const {
  const Lock lock(mutex_);
  return selection_;
}

std::future<std::shared_ptr<const Selection>> BaseStore::select(
    std::function<std::shared_ptr<const Selection>()> make) {
  const auto promise = std::make_shared<std::promise<std::shared_ptr<const Selection>>>();
  const Lock lock(mutex_);
  tasks_.emplace_back([this, promise, make = std::move(make)](Lock& held) {
    std::shared_ptr<const Selection> made;
    if (const auto failure = unlocked(held, [&] { made = make(); })) {
      if (!failure_) failure_ = failure;
      promise->set_exception(std::make_exception_ptr(*failure));
      return;
    }
    promise->set_value(made);
    selection_.swap(made);
    unlocked(held, [&] { made.reset(); });
  });
  dispatch();
  return promise->get_future();
}

void BaseStore::require_progress(Clock::time_point since) const {
  const Clock::time_point last_read = files_->report().at;
  const Lock lock(mutex_);
  if (failure_) throw Error(*failure_);
  if (Clock::now() - std::max(since, last_read) < patience_) return;
  throw Error(Code::io_failed,
              std::format("the disk has given nothing of {} for {}. Check its mount, and look in "
                          "the kernel log.",
                          files_->label(), format_duration(patience_.count())));
}

std::optional<Error> BaseStore::find_damage(const BaseRange& range) {
  std::optional<Error> of_file = files_->find_damage(range);
  const PieceNumber number = grid_.piece_of(range.query, range.first);
  Lock lock(mutex_);
  if (of_file && !failure_) failure_ = of_file;
  if (of_file || !present(number) || buffers_[number]->piece.decoded) return of_file;
  const PieceHandle piece = hand_out(number);
  lock.unlock();
  const std::span<const std::byte> held = piece->bytes_of(range);
  std::vector<std::byte> copy(held.begin(), held.end());
  if (!decode_in_place(group_of(range.query), copy)) return std::nullopt;
  const Lock again(mutex_);
  states_[number].spoilt = true;
  return files_->misread(range.query);
}

Error BaseStore::damage_in(const BaseRange& range) {
  return find_damage(range).value_or(files_->misread(range.query));
}

PieceHandle BaseStore::hand_out(PieceNumber piece) {
  ++states_[piece].users;
  if (states_[piece].place == Place::ring) latest_streamed_ = piece;
  return {&buffers_[piece]->piece, [this, piece](const Piece*) {
            const Lock lock(mutex_);
            --states_[piece].users;
            states_[piece].last_used = ++uses_;
            const Piece& held = buffers_[piece]->piece;
            if (!held.kept || !held.decoded || piece >= holding_.kept) dispatch();
          }};
}

/// Starts a thread for each task that is due. A thread ends when it finds no further one.
void BaseStore::dispatch() {
  for (unsigned thread = 0; thread < kThreads; ++thread) {
    if (busy_[thread]) continue;
    Task first = next_task();
    if (!first) return;
    const auto work = [this, thread, first]() mutable {
      Lock lock(mutex_);
      for (Task task = std::exchange(first, {}); task; task = next_task()) {
        dispatch();
        task(lock);
        changed_.notify_all();
      }
      busy_[thread] = false;
    };
    try {
      threads_[thread] = std::async(std::launch::async, work);
      busy_[thread] = true;
    } catch (const std::system_error&) {
      tasks_.push_front(std::move(first));  // For a thread that runs, or for the next call.
      return;
    }
  }
}

BaseStore::Task BaseStore::next_task() {
  if (stopping_) return {};
  if (!tasks_.empty()) {
    Task task = std::move(tasks_.front());
    tasks_.pop_front();
    return task;
  }
  if (const auto piece = surplus_piece(holding_, states_, outlooks_)) return start_drop(*piece);
  if (selection_ && allowance_.bytes == 0 && outlooks_.empty()) {
    return [this](Lock& lock) {
      std::shared_ptr<const Selection> dropped = std::move(selection_);
      unlocked(lock, [&] { dropped.reset(); });
    };
  }
  if (failure_) return {};
  if (reading_ == kReaders) return start_decoding();
  if (const auto step = next_read(holding_, states_, outlooks_)) return start_read(*step);
  if (Task decoding = start_decoding()) return decoding;
  for (PieceNumber piece = 0; allowance_.fill && piece < holding_.kept; ++piece) {
    if (states_[piece].place == Place::file) return start_read({piece});
  }
  return {};
}

BaseStore::Task BaseStore::start_drop(PieceNumber piece) {
  states_[piece] = {};
  return [this, buffer = std::exchange(buffers_[piece], {})](Lock& lock) {
    unlocked(lock, [&] {
      buffer->pin.reset();
      buffer->memory = {};
    });
    piece_bytes_ -= buffer->bytes;
  };
}

bool BaseStore::is_final(PieceNumber piece) const {
  const Buffer& buffer = *buffers_[piece];
  return buffer.piece.decoded || (buffer.sound && buffer.piece.range.query != Query::h);
}

/// Not a piece that a reader is about to want. One that was checked waits for the store to be
/// filled.
BaseStore::Task BaseStore::start_decoding() {
  if (decoding_.size() == kDecoders) return {};
  const bool is_filling = allowance_.fill && !filled();
  const auto is_due = [&](PieceNumber piece) {
    const auto expects = [piece](const Outlook* reader) {
      return std::ranges::count(reader->pieces, piece) != 0;
    };
    const bool has_work = present(piece) && states_[piece].place == Place::kept && !is_final(piece);
    return has_work && !(is_filling && buffers_[piece]->sound) && states_[piece].users == 0 &&
           std::ranges::none_of(outlooks_, expects);
  };
  PieceNumber piece = 0;
  while (piece < holding_.kept && !is_due(piece)) ++piece;
  if (piece == holding_.kept) return {};
  decoding_.insert(piece);
  ++states_[piece].users;

  return [this, piece, buffer = buffers_[piece]](Lock& lock) {
    bool only_checked = false;
    const std::optional<Error> failure = unlocked(lock, [&] {
      only_checked = passes_check(piece, *buffer);
      if (only_checked) return;
      with_urgency(Urgency::background, [&] { decode(piece, buffer->memory.bytes()); });
    });
    if (!failure_) failure_ = failure;
    decoding_.erase(piece);
    --states_[piece].users;
    states_[piece].spoilt = failure.has_value();
    buffer->sound = true;
    buffer->piece.decoded = !only_checked;
  };
}

BaseStore::Task BaseStore::start_read(const ReadStep& step) {
  const PieceNumber piece = step.piece;
  const bool keep = piece < holding_.kept;
  std::shared_ptr<Buffer> buffer;
  if (step.replaces) {
    buffer = std::exchange(buffers_[*step.replaces], {});
    states_[*step.replaces] = {};
  } else {
    const std::size_t largest = std::min<std::uint64_t>(grid_.piece_bytes(), grid_.bytes());
    buffer = std::make_shared<Buffer>(keep ? grid_.range(piece).bytes() : largest);
    piece_bytes_ += buffer->bytes;
  }
  states_[piece] = {keep ? Place::kept : Place::ring, 1};
  ++reading_;

  return [=, this, fill_page_cache = allowance_.fill_page_cache && !keep](Lock& lock) {
    const auto failure = unlocked(lock, [&] { read(*buffer, piece, keep, fill_page_cache); });
    --reading_;
    buffers_[piece] = buffer;
    states_[piece].users = 0;
    states_[piece].last_used = ++uses_;
    if (!failure) return;
    if (!failure_) failure_ = failure;
    start_drop(piece)(lock);
  };
}

void BaseStore::read(Buffer& buffer, PieceNumber piece, bool keep, bool fill_page_cache) const {
  const bool is_new = buffer.memory.bytes().empty();
  if (is_new) buffer.memory = HostMemory(buffer.bytes + (keep ? 0 : BaseFiles::kSlackBytes));
  const BaseRange& range = grid_.range(piece);
  const std::span<std::byte> bytes = files_->read(piece, buffer.memory.bytes(), fill_page_cache);
  if (is_new) buffer.pin = platform_.pin(buffer.memory.bytes());
  buffer.piece = {range, bytes, files_->decoded(range.query), keep};
  buffer.sound = buffer.piece.decoded;
}

bool BaseStore::passes_check(PieceNumber piece, const Buffer& buffer) const {
  return piece >= kPromptPieces && !buffer.sound &&
         platform_.vouches_for(group_of(buffer.piece.range.query), buffer.piece.bytes);
}

void BaseStore::decode(PieceNumber piece, std::span<std::byte> bytes) const {
  const BaseRange& range = grid_.range(piece);
  if (!platform_.decode_points(group_of(range.query), bytes)) return;
  // The fault may be the device's, or one read's.
  if (decode_in_place(group_of(range.query), files_->read(piece, bytes, false))) {
    throw files_->find_damage(range).value_or(files_->misread(range.query));
  }
}

BaseCursor::BaseCursor(BaseStore& store) : store_(store) {
  const BaseStore::Lock lock(store_.mutex_);
  store_.outlooks_.push_back(&outlook_);
}

BaseCursor::~BaseCursor() {
  const BaseStore::Lock lock(store_.mutex_);
  std::erase(store_.outlooks_, &outlook_);
  store_.dispatch();
}

void BaseCursor::expect(std::span<const BaseRange> ranges) {
  const BaseStore::Lock lock(store_.mutex_);
  std::deque<PieceNumber>& pieces = outlook_.pieces;
  pieces.resize(outlook_.waiting ? 1 : 0);
  for (const BaseRange& range : ranges) {
    for (const PieceNumber piece : store_.grid_.pieces_of(range)) {
      if (pieces.empty() || pieces.back() != piece) pieces.push_back(piece);
    }
  }
  store_.dispatch();
}

PieceHandle BaseCursor::get(const BaseRange& range, const Waiting& waiting) {
  const PieceNumber piece = store_.grid_.piece_of(range.query, range.first);
  const Clock::time_point since = Clock::now();
  BaseStore::Lock lock(store_.mutex_);
  std::deque<PieceNumber>& pieces = outlook_.pieces;
  if (const auto found = std::ranges::find(pieces, piece); found != pieces.end()) {
    pieces.erase(pieces.begin(), found);
  } else {
    pieces.push_front(piece);
  }

  // A reader that is held up in `waiting` claims no buffer meanwhile.
  while (!store_.present(piece)) {
    outlook_.waiting = true;
    store_.dispatch();
    store_.changed_.wait_for(lock, kWaitingInterval, [&] { return store_.present(piece); });
    outlook_.waiting = false;
    if (store_.present(piece)) break;
    lock.unlock();
    store_.require_progress(since);
    waiting();
    lock.lock();
    if (pieces.empty() || pieces.front() != piece) pieces.push_front(piece);
  }
  const bool is_done = range.end() >= store_.grid_.range(piece).end();
  if (is_done && !pieces.empty() && pieces.front() == piece) pieces.pop_front();
  return store_.hand_out(piece);
}

}  // namespace sealant::prover
