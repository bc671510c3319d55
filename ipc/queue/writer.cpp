#include "ipc/queue/writer.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <atomic>
#include <cstdio>

#include "ipc/queue/fields.h"
#include "ipc/queue/layout.h"
#include "ipc/system.h"
#include "ipc/text.h"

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

void store(std::uint64_t& word, std::uint64_t value) {
  std::atomic_ref(word).store(value, std::memory_order_release);
}

bool agent_lives(const std::string& path) {
  const Fd fd(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  if (!fd && errno != ENOENT) throw system_error("Cannot open " + printable(path));
  return fd && locked_elsewhere(fd.get(), Lock::write);
}

}  // namespace

struct Writer::File {
  Fd fd;
  Mapping mapping;

  [[nodiscard]] Header& header() const {
    return *reinterpret_cast<Header*>(mapping.bytes().data());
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
    // With its blocks reserved now, a full disk cannot raise SIGBUS later.
    if (const int number = allocate(fd, file_bytes(kSlotBytes)); number != 0) {
      throw system_error("Cannot make " + printable(path), number);
    }
    file_->mapping = Mapping(fd, file_bytes(kSlotBytes), Mapping::Access::write, printable(path));
    file_->header() = {.magic = kMagic, .version = kVersion, .slot_bytes = kSlotBytes};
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
  const std::uint64_t generation = file_->header().generation + 1;
  std::byte* out = &file_->mapping.bytes()[slot_offset(generation, kSlotBytes)];
  std::memcpy(out, &slot, sizeof slot);
  std::memcpy(out + sizeof slot, text.data(), text.size());
  store(file_->header().generation, generation);
  heartbeat();
}

void Writer::heartbeat() { store(file_->header().heartbeat_at_ns, monotonic_ns()); }

void Writer::mark_stopped() {
  heartbeat();
  store(file_->header().stopped, 1);
}

}  // namespace sealant::ipc::queue
