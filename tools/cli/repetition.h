// Runs one job, or the same job many times for a measurement.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>

#include "io/base/units.h"
#include "ipc/client/client.h"
#include "tools/cli/command.h"
#include "tools/cli/prove_report.h"

namespace sealant::cli {

struct Repetition {
  std::uint32_t count = 1;
  std::uint32_t concurrency = 1;
  std::string pause;
  std::uint64_t seed = 1;

  /// Throws bad_argument.
  void check() const;
};

/// A bare number counts as seconds, and no text as zero. Throws bad_argument, naming `flag`.
Nanoseconds parse_duration(const char* flag, const std::string& given);
/// Nothing for no text. Throws bad_argument, naming `flag`.
std::optional<witness::Scalar> parse_blinding(const char* flag, const std::string& text);

using ProveOnce = std::function<ipc::Outcome(ipc::Client&, ipc::Client::Observer)>;

/// Runs the jobs on `concurrency` connections. The first failure stops them all.
Run repeat_job(const Repetition& repetition, const ipc::ClientOptions& client,
               const ProveOnce& prove);

}  // namespace sealant::cli
