// Threads that do slow work for the loop.
#pragma once

#include <condition_variable>
#include <map>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

#include "agent/system/loop.h"
#include "ipc/priority.h"

namespace sealant::agent {

/// Its destructor drops work that has not begun, and waits for the rest.
class ThreadPool {
 public:
  enum class Reserve : std::uint8_t {
    none,
    /// One more thread for PoSts and one for WinningPoSt alone, so that neither waits for a thread
    /// that less urgent work occupies.
    for_posts,
  };

  /// Bulk work gets at most `most_for_bulk` of the threads. Throws as start_thread() does.
  ThreadPool(Loop& loop, const std::string& name, unsigned threads, Reserve reserve,
             unsigned most_for_bulk = ~0U);
  ThreadPool(const ThreadPool&) = delete;
  ThreadPool& operator=(const ThreadPool&) = delete;
  ~ThreadPool() { stop(); }

  /// Runs `work` on one of the threads, the most urgent first, and then `done` on the loop.
  void run(ipc::Priority priority, Action work, Completion done);

 private:
  void serve(ipc::Priority least);
  void stop();

  Loop& loop_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::multimap<ipc::Priority, std::pair<Action, Completion>, std::greater<>> queue_;
  bool stopping_ = false;
  std::vector<std::thread> threads_;
};

/// `name` is for `ps` and debuggers. Throws limit_exceeded if the system refuses a thread.
std::thread start_thread(const std::string& name, Action body);

}  // namespace sealant::agent
