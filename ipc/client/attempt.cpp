#include "ipc/client/attempt.h"

#include <algorithm>
#include <numeric>

#include "io/base/text.h"
#include "ipc/witness/file.h"

namespace sealant::ipc {
namespace {

witness::Source content(const witness::Source& source) { return source; }
const witness::File& content(const witness::File* file) { return *file; }

struct Lease {
  std::uint64_t id = 0;
  std::vector<Mapping> segments;
};

std::vector<std::size_t> partitions_where(const std::vector<bool>& proved, bool wanted) {
  std::vector<std::size_t> found;
  for (std::size_t i = 0; i < proved.size(); ++i) {
    if (proved[i] == wanted) found.push_back(i);
  }
  return found;
}

class WitnessAttempt {
 public:
  WitnessAttempt(Connection& connection, JobState& state, const Job& job, const NamedSrs& srs,
                 unsigned threads, std::uint64_t deadline_ms)
      : connection_(connection),
        state_(state),
        job_(job),
        threads_(threads),
        segment_bytes_(connection.welcome().segment_bytes),
        open_(partitions_where(state.proved, false)),
        collector_(connection, state,
                   connection.call<JobOpened>(
                       OpenJob{srs.ref, std::uint32_t(open_.size()), job.priority, deadline_ms},
                       srs.descriptors()),
                   open_) {}

  std::vector<PhaseTime> run() {
    for (std::uint32_t i = 0; i < open_.size(); ++i) {
      std::visit([&](const auto& witness) { submit(i, content(witness)); },
                 job_.partitions[open_[i]].witness);
    }
    return collector_.await_result();
  }

 private:
  /// The first lease is sized by an estimate. If the witness overflows it, its size is then known.
  template <class Witness>
  void submit(std::uint32_t index, const Witness& witness) {
    const Partition& partition = job_.partitions[open_[index]];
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
      writer.append(witness, threads_);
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
        collector_.notice(received.packet.body);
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

  Connection& connection_;
  JobState& state_;
  const Job& job_;
  unsigned threads_;
  std::size_t segment_bytes_;
  std::vector<std::size_t> open_;  ///< The caller's partition for each of this try's.
  ProofCollector collector_;
};

}  // namespace

std::vector<PhaseTime> attempt_job(Connection& connection, JobState& state, const Job& job,
                                   const NamedSrs& srs, unsigned threads,
                                   std::uint64_t deadline_ms) {
  return WitnessAttempt(connection, state, job, srs, threads, deadline_ms).run();
}

std::vector<PhaseTime> attempt_job(Connection& connection, JobState& state, const VanillaJob& job,
                                   const std::optional<NamedSrs>& srs, std::uint64_t deadline_ms) {
  const std::vector<std::size_t> proved = partitions_where(state.proved, true);
  OpenVanillaJob request{job.statement, {},    deadline_ms, {proved.begin(), proved.end()},
                         job.r,         job.s, job.bulk};
  std::vector<int> descriptors = {job.proofs->get()};
  if (srs) request.srs = srs->ref;
  if (srs && srs->descriptor) descriptors.push_back(srs->descriptor.get());

  const auto opened = connection.call<JobOpened>(std::move(request), descriptors);
  if (opened.partitions == 0 || opened.partitions > kMaxPartitions ||
      (!state.proved.empty() && opened.partitions != state.proved.size())) {
    throw agent_fault("counted " + std::to_string(opened.partitions) + " partitions");
  }
  state.expect(opened.partitions);
  std::vector<std::size_t> all(opened.partitions);
  std::iota(all.begin(), all.end(), 0);
  ProofCollector collector(connection, state, opened, std::move(all));
  state.changed();
  return collector.await_result();
}

}  // namespace sealant::ipc
