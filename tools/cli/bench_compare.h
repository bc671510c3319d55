// Two runs of `sealant bench`, side by side.
#pragma once

#include <map>
#include <string>
#include <vector>

namespace sealant::cli {

/// Milliseconds by name. A part of "ntt" or of "porep 2^27 x10" has that name, a slash and its own.
using Timings = std::map<std::string, double>;

/// The timings in a file that `sealant bench --json` wrote. Throws malformed_input.
Timings read_timings(const std::string& path);

struct Change {
  std::string name;
  double old_ms = 0;
  double new_ms = 0;

  /// By more than runs differ among themselves.
  [[nodiscard]] bool regressed() const { return new_ms > (old_ms * 1.05) + 0.5; }
};

/// The timings that both runs have, the largest loss of time first.
std::vector<Change> compare(const Timings& before, const Timings& now);

}  // namespace sealant::cli
