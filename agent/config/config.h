// The agent's settings: flags over SEALANT_* variables over a TOML file over defaults.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "io/base/units.h"

namespace sealant::agent {

/// A zero size or time stands for "auto". settings.cpp says what each member means.
struct Config {
  std::string config;
  std::string runtime_dir;
  std::string state_dir;
  std::string cache_dir;
  std::string params_dir;
  std::string socket_group;

  std::string backend = "auto";
  std::vector<std::string> devices;
  std::uint32_t workers_per_device = 1;
  std::vector<std::uint64_t> gpu_memory;
  std::uint64_t urgent_gpu_memory = 640 * kMiB;
  std::uint64_t gpu_headroom = 3 * kGiB;  ///< Zero is none.
  Nanoseconds gpu_idle_time = 30 * kSecond;
  std::string gpu_additions = "auto";
  std::string gpu_fp64 = "auto";

  std::uint64_t host_memory = 0;
  std::uint64_t pool_size = 0;
  std::uint64_t segment_size = 0;
  std::uint64_t winning_reserve = 0;
  std::string huge_pages = "auto";

  std::vector<std::string> preload;
  std::string io_uring = "auto";
  std::string manifest;
  std::string digests = "warn";
  std::string prepare = "auto";

  Nanoseconds stall_time = 20 * kSecond;
  Nanoseconds lease_timeout = 600 * kSecond;
  Nanoseconds hang_timeout = 0;
  Nanoseconds drain_timeout = 30 * kSecond;

  std::string log_level = "info";
  std::string log_file;
  std::string metrics_listen;

  /// By key, where each setting that is not a default came from.
  std::map<std::string, std::string> origins;
};

struct CommandLine {
  std::map<std::string, std::vector<std::string>> settings;  ///< By key.
  bool check_config = false;
  std::string answer;  ///< If not empty, what to print instead of running: help or the version.
};

/// Throws bad_argument.
CommandLine parse_command_line(int argc, const char* const* argv);

using Environment = std::function<std::optional<std::string>(const std::string& name)>;
std::optional<std::string> process_environment(const std::string& name);

/// Throws bad_argument, naming the flag, variable or line, and the nearest valid choice.
Config load_config(const CommandLine& command_line,
                   const Environment& environment = process_environment);

/// The settings as a TOML file, each with its origin.
std::string describe(const Config& config);

/// Takes from `fresh` what may change while the agent runs. Returns the other keys that differ.
std::vector<std::string> reload(Config& running, const Config& fresh);

}  // namespace sealant::agent
