// The gateway's command line, and its fixed limits. docs/gateway.md states the same numbers.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "io/base/units.h"
#include "tools/gateway/network.h"

namespace sealant::gateway {

namespace limits {

/// Twice the largest request of Curio's, which is a WindowPoSt partition.
inline constexpr std::uint64_t kMessageBytes = 128 * kMiB;
inline constexpr std::size_t kConnections = 256;
/// Requests that are being received, and calls that wait for their turn at that.
inline constexpr std::size_t kUploads = 16;
inline constexpr std::size_t kWaitingUploads = 512;
/// Open jobs of each kind of PoSt.
inline constexpr std::size_t kPosts = 64;
/// A class may hold this much of vanilla proofs for each job that it may have.
inline constexpr std::uint64_t kBytesPerJob = 64 * kMiB;
/// AwaitProof, PreloadSRS and EvictSRS calls in progress.
inline constexpr std::size_t kWaitingCalls = 256;
/// Of SubmitProof.
inline constexpr std::size_t kKeptResults = 1024;

}  // namespace limits

struct Options {
  std::vector<std::string> listen;
  std::vector<Network> allowed;
  std::string socket_group;
  std::string runtime_dir;
  std::size_t max_seals = 64;
  Nanoseconds agent_timeout = 600 * kSecond;
  Nanoseconds upload_timeout = 15 * kSecond;
  Nanoseconds unclaimed_timeout = 600 * kSecond;
  Nanoseconds stop_timeout = 60 * kSecond;
};

/// Nothing after --help or --version, which it answers. Throws bad_argument.
std::optional<Options> parse_options(int argc, const char* const* argv);

}  // namespace sealant::gateway
