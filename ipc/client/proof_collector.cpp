#include "ipc/client/proof_collector.h"

#include "io/base/text.h"

namespace sealant::ipc {

void JobState::expect(std::size_t partitions) {
  proved.resize(partitions);
  outcome.proofs.resize(partitions);
  progress.partitions = partitions;
}

ProofCollector::ProofCollector(Connection& connection, JobState& state, const JobOpened& opened,
                               std::vector<std::size_t> partitions)
    : connection_(connection), state_(state), partitions_(std::move(partitions)) {
  state.outcome.job_id = state.progress.job_id = opened.job_id;
  state.outcome.priority = opened.priority;
}

void ProofCollector::notice(const Body& body) {
  if (const auto* waiting = std::get_if<Waiting>(&body)) {
    state_.progress.waits_for = printable(waiting->reason);
  } else if (const auto* proof = std::get_if<PartitionProved>(&body)) {
    if (proof->job_id != state_.outcome.job_id || proof->partition >= partitions_.size() ||
        state_.proved[partitions_[proof->partition]]) {
      throw agent_fault("sent a proof that was not asked for");
    }
    const std::size_t partition = partitions_[proof->partition];
    state_.outcome.proofs[partition] = {proof->affine, proof->compressed};
    state_.proved[partition] = true;
    ++state_.progress.proved;
    state_.progress.waits_for.clear();
  } else {
    throw agent_fault("sent " + std::string(name(body)) + " out of turn");
  }
  state_.changed();
}

std::vector<PhaseTime> ProofCollector::await_result() {
  for (;;) {
    Body body = connection_.receive().packet.body;
    auto* result = std::get_if<JobResult>(&body);
    if (result == nullptr) {
      notice(body);
    } else if (state_.complete()) {
      return std::move(result->phases);
    } else {
      throw agent_fault("ended a job without all its proofs");
    }
  }
}

}  // namespace sealant::ipc
