// Reads with pread: a mapping would raise SIGBUS if the file were cut short under it.
#include "ipc/queue/reader.h"

#include <fcntl.h>
#include <unistd.h>

#include <nlohmann/json.hpp>
#include <optional>

#include "io/base/system.h"
#include "io/base/text.h"
#include "ipc/queue/fields.h"
#include "ipc/queue/layout.h"

namespace sealant::ipc::queue {
namespace {

/// Keys that this version does not know are skipped, and absent ones keep their defaults.
template <class T>
void load(const nlohmann::json& json, T& value) {
  if constexpr (Described<T>) {
    const auto& object = json.get_ref<const nlohmann::json::object_t&>();
    for_each_member(value, [&](const char* key, auto& member) {
      if (const auto found = object.find(key); found != object.end()) load(found->second, member);
    });
  } else if constexpr (Map<T>) {
    for (const auto& [key, element] : json.get_ref<const nlohmann::json::object_t&>()) {
      load(element, value[printable(key)]);
    }
  } else if constexpr (List<T>) {
    for (const auto& element : json.get_ref<const nlohmann::json::array_t&>()) {
      load(element, value.emplace_back());
    }
  } else if constexpr (Optional<T>) {
    if (!json.is_null()) load(json, value.emplace());
  } else if constexpr (std::is_same_v<T, std::string>) {
    value = printable(json.get_ref<const std::string&>());
  } else if constexpr (std::is_same_v<T, bool>) {
    value = json.get<bool>();
  } else {
    value = static_cast<T>(json.is_number_unsigned() ? json.get<std::uint64_t>()
                                                     : json.get_ref<const std::int64_t&>());
  }
}

class File {
 public:
  File(int fd, const std::string& label) : fd_(fd), label_(label) {}

  [[nodiscard]] Error damaged(const std::string& cause) const {
    return {Code::malformed_input, label_ + " " + cause + ". An agent writes a new one at start."};
  }

  [[nodiscard]] Header header() const {
    const std::uint64_t bytes = file_size(fd_, label_);
    Header header{};
    const bool whole = read_at(0, &header, sizeof header);
    if (header.magic != kMagic) throw damaged(bytes == 0 ? "is empty" : "is not a queue file");
    if (whole && header.version != kVersion) {
      throw Error(Code::unsupported_version,
                  label_ + " has queue format " + std::to_string(header.version) +
                      ", and this version reads format " + std::to_string(kVersion) +
                      ". Use the `sealant` that came with the agent.");
    }
    if (!whole || bytes < file_bytes(header.slot_bytes)) throw damaged("is truncated");
    if (header.slot_bytes < sizeof(SlotHeader) || header.slot_bytes > kMaxSlotBytes) {
      throw damaged("has a damaged header");
    }
    return header;
  }

  /// The newer whole snapshot. It tries again for as long as the agent overtakes it.
  [[nodiscard]] std::string text(Header& seen) const {
    for (;;) {
      if (auto text = slot_text(seen.generation, seen.slot_bytes)) return *text;
      const std::uint64_t before = seen.generation;
      seen = header();
      if (seen.generation != before) continue;
      // Nobody writes, so this is a copy that was overtaken while it was made.
      if (auto text = slot_text(seen.generation + 1, seen.slot_bytes)) return *text;
      throw damaged("holds no whole snapshot");
    }
  }

 private:
  bool read_at(std::uint64_t offset, void* out, std::size_t bytes) const {
    const ssize_t got = ::pread(fd_, out, bytes, static_cast<off_t>(offset));
    if (got < 0) throw system_error("Cannot read " + label_);
    return static_cast<std::size_t>(got) == bytes;
  }

  [[nodiscard]] std::optional<std::string> slot_text(std::uint64_t generation,
                                                     std::uint64_t slot_bytes) const {
    const std::uint64_t offset = slot_offset(generation, slot_bytes);
    SlotHeader slot{};
    if (!read_at(offset, &slot, sizeof slot) || slot.text_bytes > slot_bytes - sizeof slot)
      return {};
    std::string text(slot.text_bytes, '\0');
    const bool whole = read_at(offset + sizeof slot, text.data(), text.size());
    if (!whole || checksum(text) != slot.checksum) return {};
    return text;
  }

  int fd_;
  const std::string& label_;
};

}  // namespace

std::string_view name(State state) {
  constexpr std::array<std::string_view, 4> kNames = {"running", "hung", "stopped", "crashed"};
  return kNames.at(static_cast<std::size_t>(state));
}

Report read(int fd, const std::string& label) {
  const File file(fd, label);
  // The lock first: an agent sets its exit marker before it lets go. And the clock before the
  // header, or a reader that was itself held up would blame the agent.
  const bool alive = file_size(fd, label) > 0 && locked_elsewhere(fd, Lock::write);
  const std::uint64_t now_ns = monotonic_ns();
  Header header = file.header();
  Report report;
  try {
    load(nlohmann::json::parse(file.text(header)), report.snapshot);
  } catch (const nlohmann::json::exception&) {
    throw file.damaged("holds a snapshot that cannot be read");
  }
  report.heartbeat_age_ns = now_ns - std::min(now_ns, header.heartbeat_at_ns);
  report.now_ns =
      std::max({alive ? now_ns : 0, header.heartbeat_at_ns, report.snapshot.taken_at_ns});
  if (alive) {
    report.state = report.heartbeat_age_ns > kHungAfterNs ? State::hung : State::running;
  } else {
    report.state = header.stopped != 0 ? State::stopped : State::crashed;
  }
  return report;
}

Report read(const std::string& path) {
  return read(open_file(path, O_RDONLY).get(), printable(path));
}

}  // namespace sealant::ipc::queue
