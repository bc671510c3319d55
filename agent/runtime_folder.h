// The agent's two files in the runtime folder: the socket and the queue file.
#pragma once

#include <memory>
#include <optional>
#include <string>

#include "agent/config/config.h"
#include "io/base/system.h"
#include "ipc/queue/writer.h"

namespace sealant::agent {

/// Nothing for an empty name. Throws bad_argument unless this user can give files to the group.
std::optional<std::uint32_t> find_socket_group(const std::string& name);

class RuntimeFolder {
 public:
  /// Throws in_use if another agent has the folder.
  RuntimeFolder(const Config& config, const ipc::queue::Snapshot& first);
  RuntimeFolder(const RuntimeFolder&) = delete;
  RuntimeFolder& operator=(const RuntimeFolder&) = delete;
  /// Removes the socket, unless it is systemd's. The queue file stays, for readers.
  ~RuntimeFolder();

  [[nodiscard]] const std::string& path() const { return path_; }
  ipc::queue::Writer& queue() { return *queue_; }
  /// The listening socket, once each time that it was made.
  Fd take_listener() { return std::move(listener_); }

  /// Makes again what was deleted. Returns whether anything was. Throws as the constructor does.
  bool repair(const ipc::queue::Snapshot& snapshot);

 private:
  void make_queue(const ipc::queue::Snapshot& snapshot);
  void make_socket();
  void give_to_group(const std::string& file) const;

  std::optional<std::uint32_t> group_;
  std::string path_;
  std::unique_ptr<ipc::queue::Writer> queue_;
  std::uint64_t queue_inode_ = 0;
  Fd listener_;
  std::uint64_t socket_inode_ = 0;  ///< Zero while the socket is systemd's.
};

}  // namespace sealant::agent
