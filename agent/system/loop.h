// The epoll loop whose thread owns the agent's state.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "io/base/system.h"
#include "io/base/units.h"

namespace sealant::agent {

using Action = std::function<void()>;
/// Empty for success.
using MaybeError = std::optional<Error>;
using Completion = std::function<void(const MaybeError&)>;

/// Runs `action`, and turns whatever it throws into the one error type.
MaybeError attempt(const Action& action);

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

  Fd epoll_;
  Fd wake_;
  std::unordered_map<int, std::shared_ptr<Action>> watchers_;
  std::mutex mutex_;
  std::vector<Action> posted_;
};

}  // namespace sealant::agent
