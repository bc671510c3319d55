// Child processes, and waiting for things to happen.
#pragma once

#include <sys/types.h>

#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace sealant::test {

using Strings = std::vector<std::string>;

/// Polls for two minutes at most.
[[nodiscard]] bool eventually(const std::function<bool()>& condition);

struct Launch {
  std::string program;  ///< Beside this test program, unless the path is absolute.
  Strings arguments;
  Strings variables;             ///< "NAME=value". No other SEALANT_* variable is passed on.
  std::filesystem::path output;  ///< Gets standard output and error.
  std::function<void()> set_up;  ///< Runs in the child, where only system calls are safe.
};

/// For a Launch's `set_up`: sets both the soft and the hard limit.
void lower_limit(int resource, std::uint64_t most);

/// Killed at the end of its scope, or with the thread that started it.
class Process {
 public:
  explicit Process(const Launch& launch);
  /// A forked child that only holds on to what this process has open and mapped.
  Process();
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process();

  [[nodiscard]] pid_t pid() const { return pid_; }
  void signal(int number) const;
  /// Its exit status, or 128 plus the signal that killed it; nothing while it runs.
  std::optional<int> status();
  /// Waits for that status.
  int wait();
  [[nodiscard]] std::string output() const;

  [[nodiscard]] std::size_t descriptors() const;
  /// A number from /proc/PID/status, such as "RssAnon".
  [[nodiscard]] std::uint64_t measure(const std::string& name) const;

 private:
  pid_t pid_ = 0;
  std::optional<int> status_;
  std::filesystem::path output_;
};

/// Until the end of its scope this thread, and no other, acts as another user. Needs root.
class AsUser {
 public:
  AsUser(uid_t user, gid_t group);
  AsUser(const AsUser&) = delete;
  AsUser& operator=(const AsUser&) = delete;
  ~AsUser();
};

}  // namespace sealant::test
