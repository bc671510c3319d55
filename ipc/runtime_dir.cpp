#include "ipc/runtime_dir.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>

#include "io/base/system.h"
#include "io/base/text.h"
#include "ipc/queue/layout.h"

namespace sealant::ipc {
namespace {

constexpr const char* kSystemDir = "/run/sealant";

std::string user_dir() { return "/tmp/sealant-" + std::to_string(::geteuid()); }

std::string chosen_dir(const std::string& given) {
  const char* variable = std::getenv("SEALANT_RUNTIME_DIR");
  return given.empty() && variable != nullptr ? variable : given;
}

bool exists(const std::string& path) { return ::access(path.c_str(), F_OK) == 0; }

bool system_dir_writable() {
  return ::access(exists(kSystemDir) ? kSystemDir : "/run", W_OK | X_OK) == 0;
}

/// Anyone can make a name under /tmp, and would then receive this user's witnesses.
std::string checked(std::string dir) {
  struct stat status{};
  if (::lstat(dir.c_str(), &status) != 0) return dir;
  if (!S_ISDIR(status.st_mode) || status.st_uid != ::geteuid() || (status.st_mode & 022) != 0) {
    throw Error(Code::permission_denied,
                dir +
                    " is not a folder that only this user can write to. Remove it, or choose "
                    "another with SEALANT_RUNTIME_DIR.");
  }
  return dir;
}

void make_folders(const std::string& dir, mode_t mode) {
  const std::size_t slash = dir.rfind('/');
  if (slash != std::string::npos && slash > 0 && !exists(dir.substr(0, slash))) {
    make_folders(dir.substr(0, slash), 0755);
  }
  if (::mkdir(dir.c_str(), mode) == 0) {
    ::chmod(dir.c_str(), mode);  // Whatever the umask: the socket's own mode says who may connect.
  } else if (errno != EEXIST) {
    throw system_error("Cannot make the runtime folder " + printable(dir));
  }
}

Fd open_queue(const std::string& dir) {
  return Fd(::open(queue_path(dir).c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
}

enum class Use : std::uint8_t { none, past, live };

Use use_of(const std::string& dir) {
  const Fd queue = open_queue(dir);
  const bool forbidden = !queue && errno == EACCES;
  if (queue && locked_elsewhere(queue.get(), Lock::write)) return Use::live;
  return queue || forbidden || exists(socket_path(dir)) ? Use::past : Use::none;
}

}  // namespace

std::uint64_t heartbeat_age_ns(const std::string& runtime_dir) {
  const Fd fd = open_queue(runtime_dir);
  const std::uint64_t now_ns = monotonic_ns();
  queue::Header header{};
  if (!fd || !locked_elsewhere(fd.get(), Lock::write) ||
      ::pread(fd.get(), &header, sizeof header, 0) != sizeof header ||
      header.magic != queue::kMagic || header.version != queue::kVersion) {
    return 0;
  }
  return now_ns - std::min(now_ns, header.heartbeat_at_ns);
}

std::string make_runtime_dir(const std::string& given) {
  std::string dir = chosen_dir(given);
  if (dir.empty() && system_dir_writable()) dir = kSystemDir;
  if (!dir.empty()) {
    make_folders(dir, 0755);
    return dir;
  }
  make_folders(user_dir(), 0700);
  return checked(user_dir());
}

std::string find_runtime_dir(const std::string& given) {
  if (std::string dir = chosen_dir(given); !dir.empty()) return dir;
  const Use system = use_of(kSystemDir);
  const Use user = use_of(user_dir());
  const bool take_system = user <= system && (system != Use::none || system_dir_writable());
  return take_system ? kSystemDir : checked(user_dir());
}

}  // namespace sealant::ipc
