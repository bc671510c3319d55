// The agent's side of the queue file.
#pragma once

#include <memory>
#include <string>

#include "ipc/queue/snapshot.h"

namespace sealant::ipc::queue {

/// Used by one thread. Its lock on the file is also what keeps a second agent out of the folder.
class Writer {
 public:
  /// Puts a new file, holding `first`, in place of any that an earlier agent left.
  /// Throws in_use if that agent is still alive.
  Writer(const std::string& path, const Snapshot& first, unsigned mode = 0640);
  Writer(const Writer&) = delete;
  Writer& operator=(const Writer&) = delete;
  /// Without mark_stopped(), readers see a crash.
  ~Writer();

  /// Also a heartbeat, and mends a file that was cut short. It costs about a microsecond for each
  /// job, segment and span, so call it a few times a second and not on each event. What does not
  /// fit the file is left out: first recent jobs, then the least urgent open ones.
  void publish(const Snapshot& snapshot);
  /// Due at least once a second.
  void heartbeat();
  void mark_stopped();

 private:
  struct File;
  std::unique_ptr<File> file_;
};

}  // namespace sealant::ipc::queue
