// Writes with pwrite: a mapping would raise SIGBUS if the file were cut short under it.
#include "ipc/queue/writer.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdio>
#include <fstream>

#include "io/base/system.h"
#include "io/base/text.h"
#include "ipc/queue/fields.h"
#include "ipc/queue/layout.h"

namespace sealant::ipc::queue {
namespace {

constexpr std::size_t kMaxTextBytes = kSlotBytes - sizeof(SlotHeader);

Json fitted_json(const Snapshot& snapshot) {
  Json json = to_json(snapshot);
  if (json.text().size() <= kMaxTextBytes) return json;
  Snapshot cut = snapshot;
  while (json.text().size() > kMaxTextBytes) {
    if (!cut.recent_jobs.empty()) {
      cut.recent_jobs.clear();
    } else if (cut.jobs.size() > cut.segments.size() / 4) {
      cut.jobs.resize(cut.jobs.size() * 3 / 4);
    } else if (!cut.segments.empty()) {
      cut.segments.resize(cut.segments.size() / 2);
    } else {
      throw Error(Code::internal, "The agent's state does not fit the queue file.");
    }
    json = to_json(cut);
  }
  return json;
}

/// For a file that this user may not open, such as one that an agent of root's left.
bool listed_as_locked(const std::string& path) {
  struct stat status{};
  std::ifstream locks("/proc/locks");
  if (!locks || ::stat(path.c_str(), &status) != 0) {
    throw system_error("Cannot open " + printable(path), EACCES);
  }
  const std::string inode = ":" + std::to_string(status.st_ino) + " ";
  for (std::string line; std::getline(locks, line);) {
    const auto has = [&](const std::string& part) { return line.find(part) != std::string::npos; };
    if (has("OFDLCK") && has("WRITE") && has(inode)) return true;
  }
  return false;
}

bool agent_lives(const std::string& path) {
  const Fd fd(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  if (!fd && errno == EACCES) return listed_as_locked(path);
  if (!fd && errno != ENOENT) throw system_error("Cannot open " + printable(path));
  return fd && locked_elsewhere(fd.get(), Lock::write);
}

}  // namespace

struct Writer::File {
  Fd fd;
  Header header{.magic = kMagic, .version = kVersion, .slot_bytes = kSlotBytes};

  bool write_at(std::uint64_t offset, const void* data, std::size_t bytes) const {
    return ::pwrite(fd.get(), data, bytes, static_cast<off_t>(offset)) ==
           static_cast<ssize_t>(bytes);
  }
};

// The file is made whole under another name, so a reader never meets half a header. Of two agents
// that start at once, the lock on that name admits one.
Writer::Writer(const std::string& path, const Snapshot& first, unsigned mode)
    : file_(std::make_unique<File>()) {
  const std::string draft = path + ".new";
  const auto in_use = [&] {
    return Error(Code::in_use, "Another agent holds " + printable(path) +
                                   ". Stop it, or choose another folder with --runtime-dir.");
  };
  file_->fd = open_file(draft, O_RDWR | O_CREAT | O_NOFOLLOW, 0600);
  const int fd = file_->fd.get();
  if (!try_lock_description(fd)) throw in_use();
  try {
    if (agent_lives(path)) throw in_use();
    // With its blocks reserved now, a full disk cannot fail a write later.
    if (const int number = allocate(fd, file_bytes(kSlotBytes)); number != 0) {
      throw system_error("Cannot make " + printable(path), number);
    }
    publish(first);
    if (::fchmod(fd, mode) != 0 || std::rename(draft.c_str(), path.c_str()) != 0) {
      throw system_error("Cannot make " + printable(path));
    }
  } catch (...) {
    ::unlink(draft.c_str());
    throw;
  }
}

Writer::~Writer() = default;

void Writer::publish(const Snapshot& snapshot) {
  const Json json = fitted_json(snapshot);
  const std::string& text = json.text();
  const SlotHeader slot{text.size(), checksum(text)};
  if (const int fd = file_->fd.get(); file_size(fd, "The queue file") < file_bytes(kSlotBytes)) {
    allocate(fd, file_bytes(kSlotBytes));
  }
  const std::uint64_t offset = slot_offset(file_->header.generation + 1, kSlotBytes);
  if (file_->write_at(offset, &slot, sizeof slot) &&
      file_->write_at(offset + sizeof slot, text.data(), text.size())) {
    ++file_->header.generation;
  }
  heartbeat();
}

void Writer::heartbeat() {
  file_->header.heartbeat_at_ns = monotonic_ns();
  file_->write_at(0, &file_->header, sizeof(Header));
}

void Writer::mark_stopped() {
  file_->header.stopped = 1;
  heartbeat();
}

}  // namespace sealant::ipc::queue
