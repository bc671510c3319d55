#include "agent/runtime_folder.h"

#include <grp.h>
#include <sys/stat.h>
#include <unistd.h>

#include <charconv>

#include "agent/format.h"
#include "agent/system/systemd.h"
#include "ipc/control/channel.h"
#include "ipc/runtime_dir.h"

namespace sealant::agent {
namespace {

constexpr unsigned kSocketMode = 0660;

/// Zero if there is no such file.
std::uint64_t inode_of(const std::string& path) {
  struct stat status{};
  return lstat(path.c_str(), &status) == 0 ? status.st_ino : 0;
}

std::uint32_t group_number(const std::string& name) {
  if (const group* found = getgrnam(name.c_str())) return found->gr_gid;
  std::uint32_t number = 0;
  const char* end = name.data() + name.size();
  if (std::from_chars(name.data(), end, number).ptr == end) return number;
  throw Error(Code::bad_argument,
              text("socket_group: there is no group \"{}\". Make it with groupadd", name));
}

}  // namespace

std::optional<std::uint32_t> find_socket_group(const std::string& name) {
  if (name.empty()) return std::nullopt;
  const std::uint32_t number = group_number(name);
  if (geteuid() == 0 || getegid() == number || group_member(number) != 0) return number;
  throw Error(Code::bad_argument,
              text("socket_group: the agent's user is not in \"{}\". Add it with usermod", name));
}

RuntimeFolder::RuntimeFolder(const Config& config, const ipc::queue::Snapshot& first)
    : group_(find_socket_group(config.socket_group)),
      path_(ipc::make_runtime_dir(config.runtime_dir)),
      listener_(systemd::take_listener()) {
  make_queue(first);  // First, as its lock keeps a second agent away from the socket.
  if (!listener_) make_socket();
}

RuntimeFolder::~RuntimeFolder() {
  const std::string socket = ipc::socket_path(path_);
  if (socket_inode_ != 0 && inode_of(socket) == socket_inode_) unlink(socket.c_str());
}

void RuntimeFolder::make_queue(const ipc::queue::Snapshot& snapshot) {
  const std::string file = ipc::queue_path(path_);
  queue_ = std::make_unique<ipc::queue::Writer>(file, snapshot);
  queue_inode_ = inode_of(file);
  give_to_group(file);
}

void RuntimeFolder::make_socket() {
  const std::string file = ipc::socket_path(path_);
  listener_ = ipc::listen_at(file, kSocketMode);
  socket_inode_ = inode_of(file);
  give_to_group(file);
}

void RuntimeFolder::give_to_group(const std::string& file) const {
  if (group_ && lchown(file.c_str(), static_cast<uid_t>(-1), *group_) != 0) {
    throw system_error(
        text("socket_group: cannot give {} to group {}, which the agent's user must be in", file,
             *group_));
  }
}

bool RuntimeFolder::repair(const ipc::queue::Snapshot& snapshot) {
  const bool no_queue = inode_of(ipc::queue_path(path_)) != queue_inode_;
  const bool no_socket = inode_of(ipc::socket_path(path_)) == 0;
  if (!no_queue && !no_socket) return false;
  ipc::make_runtime_dir(path_);
  if (no_queue) make_queue(snapshot);
  if (no_socket) make_socket();
  return true;
}

}  // namespace sealant::agent
