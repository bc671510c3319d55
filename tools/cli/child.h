// A child process that cannot outlive its owner.
#pragma once

#include <sys/types.h>

#include <optional>
#include <string>
#include <vector>

namespace sealant::cli {

/// Where a program is if it is installed beside this one.
std::string sibling_path(const std::string& name);
/// The same, but throws not_found if it is not there.
std::string sibling_program(const std::string& name);

/// For execv. It borrows the words.
std::vector<char*> exec_arguments(const std::vector<std::string>& words);

class Child {
 public:
  /// `command[0]` is a path. A descriptor that is not negative replaces that stream.
  explicit Child(const std::vector<std::string>& command, int stdout_fd = -1, int stderr_fd = -1);
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;
  /// Kills it if it still runs.
  ~Child();

  /// Its exit code, or 128 plus the signal that ended it; nothing while it runs.
  std::optional<int> poll();
  /// Throws cancelled after Ctrl-C.
  int wait();
  void signal(int number) const;

 private:
  pid_t pid_;
  std::optional<int> exit_code_;
};

}  // namespace sealant::cli
