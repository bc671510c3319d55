#include "io/transfer.h"

#include <sched.h>

#include <algorithm>
#include <exception>
#include <system_error>
#include <thread>

namespace sealant::io {

namespace {

/// Two pieces are three huge pages. Threads that fault the same one would each clear a copy.
constexpr std::size_t kLongestClaim = 2;

unsigned usable_cores() {
  cpu_set_t cores;
  if (sched_getaffinity(0, sizeof(cores), &cores) == 0) return CPU_COUNT(&cores);
  return std::thread::hardware_concurrency();
}

}  // namespace

Transfer::Transfer(const File& file, std::span<const ReadRange> ranges,
                   const std::function<void(const Piece&)>& on_piece, const ReadOptions& options)
    : file_(file), on_piece_(on_piece), progress_(options.progress) {
  for (std::size_t i = 0; i < ranges.size(); ++i) {
    const std::span<std::byte> all = ranges[i].destination;
    for (std::size_t at = 0; at < all.size(); at += kReadPieceBytes) {
      const Piece piece{i, at, all.subspan(at, std::min(kReadPieceBytes, all.size() - at))};
      tasks_.push_back({piece, ranges[i].offset + at});
    }
    bytes_ += all.size();
  }
  const unsigned wanted = options.threads != 0 ? options.threads : usable_cores();
  threads_ = std::max(1U, static_cast<unsigned>(std::min<std::size_t>(wanted, tasks_.size())));
  claim_ = std::clamp<std::size_t>(tasks_.size() / threads_ / 4, 1, kLongestClaim);
}

Transfer::Task* Transfer::Cursor::next() {
  while (!transfer_.stopping_) {
    if (next_ == end_) {
      next_ = transfer_.claimed_.fetch_add(transfer_.claim_);
      end_ = next_ + transfer_.claim_;
    }
    if (next_ >= transfer_.tasks_.size()) break;
    Task& task = transfer_.tasks_[next_++];
    if (!task.done) return &task;
  }
  return nullptr;
}

void Transfer::Cursor::finish(Task& task) {
  if (transfer_.on_piece_) transfer_.on_piece_(task.piece);
  task.done = true;
  const std::scoped_lock lock(transfer_.progress_mutex_);
  transfer_.bytes_done_ += task.piece.bytes.size();
  if (transfer_.progress_ && !transfer_.progress_(transfer_.bytes_done_, transfer_.bytes_)) {
    throw Error(Code::cancelled, "reading " + transfer_.file_.label() + " was cancelled.");
  }
}

void Transfer::run(const std::function<void(Cursor&)>& work) {
  claimed_ = 0;
  stopping_ = false;
  std::mutex mutex;
  std::exception_ptr failure;
  std::exception_ptr unusable;
  const auto guarded = [&] {
    const auto keep = [&](std::exception_ptr& first) {
      stopping_ = true;
      const std::scoped_lock lock(mutex);
      if (!first) first = std::current_exception();
    };
    try {
      Cursor cursor(*this);
      work(cursor);
    } catch (const MethodUnusable&) {
      keep(unusable);
    } catch (...) {
      keep(failure);
    }
  };
  {
    // Threads of our own: they wait for the disk, which a pool that also proves must not.
    std::vector<std::jthread> others;
    try {
      while (others.size() + 1 < threads_) others.emplace_back(guarded);
    } catch (const std::system_error&) {
      // At the limit of tasks, the threads that did start do all the work.
    }
    guarded();
  }
  if (failure) std::rethrow_exception(failure);
  if (unusable) std::rethrow_exception(unusable);
}

}  // namespace sealant::io
