// Where an agent and its clients meet.
#pragma once

#include <cstdint>
#include <string>

namespace sealant::ipc {

/// For the agent: `given` unless it is empty, else SEALANT_RUNTIME_DIR, else /run/sealant where
/// that is writable, else /tmp/sealant-$UID. Makes the folder. Throws permission_denied if the one
/// under /tmp is not this user's alone.
std::string make_runtime_dir(const std::string& given);

/// For clients: the same order. Of the two defaults it takes the first with a live agent, else the
/// first that an agent has used, else the one that an agent of this user would take.
std::string find_runtime_dir(const std::string& given);

/// The age of the heartbeat of the agent in that folder. Zero where none lives, or where this user
/// may not read its queue file.
std::uint64_t heartbeat_age_ns(const std::string& runtime_dir);

inline std::string socket_path(const std::string& runtime_dir) {
  return runtime_dir + "/agent.sock";
}
inline std::string queue_path(const std::string& runtime_dir) { return runtime_dir + "/queue"; }

}  // namespace sealant::ipc
