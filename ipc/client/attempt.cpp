#include "ipc/client/attempt.h"

#include <algorithm>

#include "ipc/text.h"

namespace sealant::ipc {
namespace {

witness::Source content(const witness::Source& source) { return source; }
const witness::View& content(const witness::View* view) { return *view; }

struct Lease {
  std::uint64_t id = 0;
  std::vector<Mapping> segments;
};

class Attempt {
 public:
  Attempt(Connection& connection, JobState& state)
      : connection_(connection), state_(state), segment_bytes_(connection.welcome().segment_bytes) {
    for (std::size_t i = 0; i < state.proved.size(); ++i) {
      if (!state.proved[i]) open_.push_back(i);
    }
  }

  std::vector<PhaseTime> run(std::uint64_t deadline_ms) {
    const auto count = static_cast<std::uint32_t>(open_.size());
    const auto opened = connection_.call<JobOpened>(
        OpenJob{state_.srs.ref, count, state_.job.priority, deadline_ms}, state_.srs.descriptor);
    state_.outcome.job_id = opened.job_id;
    state_.outcome.priority = opened.priority;
    for (std::uint32_t i = 0; i < count; ++i) {
      std::visit([&](const auto& witness) { submit(i, content(witness)); },
                 state_.job.partitions[open_[i]].witness);
    }
    for (;;) {
      Body body = connection_.receive().packet.body;
      auto* result = std::get_if<JobResult>(&body);
      if (result == nullptr) {
        notice(body);
      } else if (state_.progress.proved == state_.proved.size()) {
        return std::move(result->phases);
      } else {
        throw agent_fault("ended a job without all its proofs");
      }
    }
  }

 private:
  /// The first lease is sized by an estimate. If the witness overflows it, its size is then known.
  template <class Witness>
  void submit(std::uint32_t index, const Witness& witness) {
    const Partition& partition = state_.job.partitions[open_[index]];
    const std::uint64_t most = connection_.welcome().max_lease_segments;
    std::uint64_t segments = witness::estimate_extents(witness, segment_bytes_);
    for (;;) {
      segments = std::min(segments, most);
      Lease lease = take_lease(static_cast<std::uint32_t>(segments));
      const std::uint64_t start_ns = monotonic_ns();
      std::vector<std::byte*> extents;
      extents.reserve(segments);
      for (const Mapping& segment : lease.segments) extents.push_back(segment.bytes().data());
      witness::ExtentWriter writer(std::move(extents), segment_bytes_);
      writer.append(witness, state_.threads);
      lease.segments.clear();  // The agent reuses no segment that is still mapped.
      state_.outcome.pack_ns += monotonic_ns() - start_ns;
      if (!writer.overflowed()) {
        state_.outcome.witness_bytes += writer.total_bytes();
        connection_.send(SubmitPartition{state_.outcome.job_id, index, lease.id,
                                         writer.used_bytes(), witness.shape(), *partition.r,
                                         *partition.s});
        return;
      }
      if (segments == most) throw too_large(open_[index], writer.total_bytes(), most);
      connection_.send(ReleaseLease{lease.id});
      segments = std::max(writer.extents_needed(), segments + 1);
    }
  }

  [[nodiscard]] Error too_large(std::size_t partition, std::uint64_t bytes,
                                std::uint64_t most) const {
    return {Code::out_of_memory, "Partition " + std::to_string(partition) + " takes " +
                                     format_bytes(bytes) + " packed, and the agent lends at most " +
                                     format_bytes(most * segment_bytes_) +
                                     ". Start sealantd with a larger --pool-size."};
  }

  /// Maps each descriptor as it comes and closes it, so a lease of any size needs few at once.
  Lease take_lease(std::uint32_t segments) {
    const std::uint64_t start_ns = monotonic_ns();
    connection_.send(RequestLease{state_.outcome.job_id, segments});
    Lease lease;
    while (lease.segments.size() < segments) {
      const Received received = connection_.receive();
      const auto* grant = std::get_if<LeaseGranted>(&received.packet.body);
      if (grant == nullptr) {
        notice(received.packet.body);
        continue;
      }
      if (grant->total != segments || grant->first != lease.segments.size() ||
          grant->count > segments - grant->first) {
        throw agent_fault("granted another lease than was asked for");
      }
      lease.id = grant->lease_id;
      for (const Fd& fd : received.descriptors) {
        if (file_size(fd.get(), "A segment") < segment_bytes_)
          throw agent_fault("lent a short segment");
        lease.segments.emplace_back(fd.get(), segment_bytes_, Mapping::Access::write, "a segment");
      }
    }
    state_.outcome.lease_wait_ns += monotonic_ns() - start_ns;
    state_.progress.waits_for.clear();
    state_.changed();
    return lease;
  }

  void notice(const Body& body) {
    if (const auto* waiting = std::get_if<Waiting>(&body)) {
      state_.progress.waits_for = printable(waiting->reason);
    } else if (const auto* proof = std::get_if<PartitionProved>(&body)) {
      if (proof->job_id != state_.outcome.job_id || proof->partition >= open_.size() ||
          state_.proved[open_[proof->partition]]) {
        throw agent_fault("sent a proof that was not asked for");
      }
      const std::size_t partition = open_[proof->partition];
      state_.outcome.proofs[partition] = {proof->affine, proof->compressed};
      state_.proved[partition] = true;
      state_.progress = {state_.progress.proved + 1, {}};
    } else {
      throw agent_fault("sent " + std::string(name(body)) + " out of turn");
    }
    state_.changed();
  }

  Connection& connection_;
  JobState& state_;
  std::size_t segment_bytes_;
  std::vector<std::size_t> open_;  ///< The caller's partition for each of this try's.
};

}  // namespace

std::vector<PhaseTime> attempt_job(Connection& connection, JobState& state,
                                   std::uint64_t deadline_ms) {
  try {
    return Attempt(connection, state).run(deadline_ms);
  } catch (const Error& error) {
    // With every proof in hand, only the timings are lost.
    if (error.code() == Code::connection_lost && state.progress.proved == state.proved.size())
      return {};
    throw;
  }
}

}  // namespace sealant::ipc
