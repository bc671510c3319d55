// Receives one job's proofs on one connection.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <vector>

#include "ipc/client/client.h"

namespace sealant::ipc {

/// What a call keeps from one connection to the next.
struct JobState {
  std::vector<bool> proved;  ///< By partition. Empty until their number is known.
  Outcome outcome;
  JobProgress& progress;
  std::function<void()> changed;

  void expect(std::size_t partitions);
  [[nodiscard]] bool complete() const {
    return !proved.empty() && progress.proved == proved.size();
  }
};

class ProofCollector {
 public:
  /// `partitions` has the caller's number for each of the agent's.
  ProofCollector(Connection& connection, JobState& state, const JobOpened& opened,
                 std::vector<std::size_t> partitions);

  /// Takes a packet that answers no request.
  void notice(const Body& body);
  /// Waits for the end of the job, and returns the agent's phases.
  std::vector<PhaseTime> await_result();

 private:
  Connection& connection_;
  JobState& state_;
  std::vector<std::size_t> partitions_;
};

}  // namespace sealant::ipc
