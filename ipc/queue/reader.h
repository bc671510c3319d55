// Inspecting a queue file. A reader writes nothing and takes no lock, so it cannot disturb an
// agent, and it needs none.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "ipc/queue/snapshot.h"

namespace sealant::ipc::queue {

enum class State : std::uint8_t { running, hung, stopped, crashed };

std::string_view name(State state);

struct Report {
  State state = State::stopped;
  /// The time against which ages count: the present while the agent lives, else its last heartbeat.
  std::uint64_t now_ns = 0;
  std::uint64_t heartbeat_age_ns = 0;
  /// With every string made printable.
  Snapshot snapshot;
};

/// Throws not_found, permission_denied, malformed_input or unsupported_version.
Report read(const std::string& path);

/// The same from an open file. `label` names it in errors.
Report read(int fd, const std::string& label);

}  // namespace sealant::ipc::queue
