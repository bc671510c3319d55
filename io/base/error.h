// The one error type. Its codes cross between processes.
#pragma once

#include <cstdint>
#include <memory>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace sealant {

/// Numbers and names are stable: append, never renumber.
enum class Code : std::uint16_t {
  internal = 1,             ///< A fault of ours.
  bad_argument = 2,         ///< An unusable call, flag or setting.
  no_agent = 3,             ///< Nothing listens in the runtime folder.
  connection_lost = 4,      ///< The agent went away and did not return in time.
  malformed_message = 5,    ///< A packet that is no valid message, or comes out of turn.
  unsupported_version = 6,  ///< A peer or a file from a newer version.
  permission_denied = 7,
  limit_exceeded = 8,  ///< Past a stated limit.
  out_of_memory = 9,   ///< Can never fit a budget.
  cancelled = 10,
  draining = 11,  ///< The agent takes no new jobs.
  not_found = 12,
  io_failed = 13,  ///< The system refused a read, a write or a mapping.
  srs_truncated = 14,
  srs_corrupt = 15,
  srs_mismatch = 16,  ///< Sizes or densities that do not fit the SRS.
  witness_malformed = 17,
  value_not_in_field = 18,
  witness_unsatisfied = 19,
  proof_check_failed = 20,  ///< Every row holds, yet the proof fails: wrong SRS or wrong witness.
  device_failed = 21,       ///< A device computed a wrong result, or its driver reported an error.
  device_lost = 22,         ///< Only a new process can use the device again.
  no_device = 23,
  fallback_refused = 24,  ///< A fall-back was needed and the configuration forbids it.
  malformed_input = 25,   ///< A proof, inputs, manifest or queue file that cannot be read.
  in_use = 26,
  vanilla_invalid = 27,  ///< A vanilla proof that can be read, but does not hold.
};

/// The enumerator's name, or "unknown" for a code from a newer version.
std::string_view name(Code code);

/// `what()` names the thing, the cause and the remedy. It does not repeat the code.
class Error : public std::runtime_error {
 public:
  Error(Code code, const std::string& message, std::vector<std::uint64_t> faulty_sectors = {})
      : std::runtime_error(message),
        code_(code),
        faulty_sectors_(
            std::make_shared<const std::vector<std::uint64_t>>(std::move(faulty_sectors))) {}
  [[nodiscard]] Code code() const { return code_; }
  /// Of a PoSt that failed as vanilla_invalid. Its message may name only the first of them.
  [[nodiscard]] const std::vector<std::uint64_t>& faulty_sectors() const {
    return *faulty_sectors_;
  }

 private:
  Code code_;
  std::shared_ptr<const std::vector<std::uint64_t>>
      faulty_sectors_;  ///< Shared, so that a copy cannot throw.
};

}  // namespace sealant
