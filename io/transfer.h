// The pieces of one read_ranges call, shared out among threads. A method of reading may be given up
// half-way: the next one then gets the pieces that are left.
#pragma once

#include <atomic>
#include <mutex>
#include <vector>

#include "io/reader.h"

namespace sealant::io {

/// Thrown where the system cannot read this file by some method, although a slower one may work.
class MethodUnusable : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

class Transfer {
 public:
  struct Task {
    Piece piece;
    std::uint64_t file_offset = 0;
    bool done = false;
  };

  /// One thread's way to the tasks.
  class Cursor {
   public:
    explicit Cursor(Transfer& transfer) : transfer_(transfer) {}
    /// Null when none is left, or another thread has failed.
    Task* next();
    /// Hands a filled piece to the caller and reports progress.
    void finish(Task& task);

   private:
    Transfer& transfer_;
    std::size_t next_ = 0;
    std::size_t end_ = 0;
  };

  Transfer(const File& file, std::span<const ReadRange> ranges,
           const std::function<void(const Piece&)>& on_piece, const ReadOptions& options);

  [[nodiscard]] unsigned threads() const { return threads_; }

  /// Runs `work` on each thread and waits for them all. Rethrows what one of them threw.
  void run(const std::function<void(Cursor&)>& work);

 private:
  const File& file_;
  const std::function<void(const Piece&)>& on_piece_;
  const Progress& progress_;
  std::vector<Task> tasks_;
  unsigned threads_ = 1;
  std::size_t claim_ = 1;  ///< How many tasks in a row a thread takes.
  std::atomic<std::size_t> claimed_ = 0;
  std::atomic<bool> stopping_ = false;

  std::mutex progress_mutex_;
  std::uint64_t bytes_done_ = 0;
  std::uint64_t bytes_ = 0;
};

}  // namespace sealant::io
