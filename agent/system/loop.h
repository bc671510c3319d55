// The epoll loop whose thread owns the agent's state, and the threads that work for it.
#pragma once

#include <condition_variable>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <thread>
#include <unordered_map>
#include <vector>

#include "ipc/priority.h"
#include "ipc/system.h"
#include "ipc/units.h"

namespace sealant::agent {

using Action = std::function<void()>;
/// Empty for success.
using Outcome = std::optional<Error>;
using Completion = std::function<void(const Outcome&)>;

/// Runs `action`, and turns whatever it throws into the one error type.
Outcome attempt(const Action& action);

class Loop {
 public:
  Loop();

  /// Calls `on_ready` while `fd` is readable or closed. Unwatch it before closing it.
  void watch(int fd, Action on_ready);
  void also_when_writable(int fd, bool wanted);
  void unwatch(int fd);

  /// From any thread. Actions run on the loop's thread, in order.
  void post(Action action);

  /// Handles what is ready within `timeout`. Returns whether anything was.
  bool turn(Nanoseconds timeout);

 private:
  void control(int operation, int fd, std::uint32_t events);
  void run_posted();

  ipc::Fd epoll_;
  ipc::Fd wake_;
  std::unordered_map<int, std::shared_ptr<Action>> watchers_;
  std::mutex mutex_;
  std::vector<Action> posted_;
};

/// Threads for slow work. Its destructor drops work that has not begun, and waits for the rest.
class Crew {
 public:
  Crew(Loop& loop, const std::string& name, unsigned threads);
  Crew(const Crew&) = delete;
  Crew& operator=(const Crew&) = delete;
  ~Crew();

  /// Runs `work` on one of the threads, the most urgent first, and then `done` on the loop.
  void run(ipc::Priority priority, Action work, Completion done);

 private:
  void serve();

  Loop& loop_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::multimap<ipc::Priority, std::pair<Action, Completion>, std::greater<>> queue_;
  bool stopping_ = false;
  std::vector<std::thread> threads_;
};

/// For `ps` and debuggers; at most 15 bytes.
void name_this_thread(const std::string& name);

}  // namespace sealant::agent
