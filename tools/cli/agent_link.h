// What the commands that talk to the agent share.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "ipc/client/connection.h"
#include "tools/cli/inspect.h"

namespace sealant::cli {

/// A file in the current folder is a path too. A circuit's name gives its file's, and any other
/// bare name is left to the agent.
std::string srs_argument(const std::string& given);

/// Watches the queue file while a command waits on the socket. From its construction on, Ctrl-C
/// unwinds the command.
class AgentWatch {
 public:
  explicit AgentWatch(const Globals& globals);

  [[nodiscard]] const std::string& runtime_dir() const { return runtime_dir_; }

  /// The agent's state a few times a second, and null in between or where it cannot be read.
  /// Throws cancelled after Ctrl-C, and no_agent if the agent hangs.
  const queue::Snapshot* poll();

 private:
  std::string runtime_dir_;
  std::uint64_t read_at_ns_;
  queue::Report report_;
};

/// Nothing where the file is missing or closed to this user.
std::optional<queue::Report> try_read_queue(const std::string& runtime_dir);

}  // namespace sealant::cli
