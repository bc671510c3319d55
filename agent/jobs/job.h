// A job and its leases, as the loop keeps them.
#pragma once

#include <memory>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "agent/client.h"
#include "agent/jobs/interfaces.h"
#include "agent/srs/cache.h"

namespace sealant::agent {

/// It outlives its job while a thread or a device still has its segments.
struct Lease {
  enum class State : std::uint8_t {
    requested,
    granted,
    writing,
    written,  ///< Submitted, and waiting for its SRS.
    proving,
  };

  LeaseId id = 0;
  JobId job = 0;
  std::uint64_t request = 0;  ///< The client's number for the request that asked for it.
  std::int32_t pid = 0;       ///< Of its writer.
  std::uint32_t wanted = 0;
  State state = State::requested;
  std::vector<SegmentIndex> segments;
  std::optional<WrittenPartition> written;

  Stage stage = Stage::client;
  std::string device;
  Nanoseconds since = 0;
};

/// What a vanilla job proves.
struct Subject {
  std::optional<filecoin::ProofType> type;
  std::optional<std::uint64_t> miner;
  std::optional<std::uint64_t> sector;
};

/// Throws unless a job may have so many partitions, and those of `proved` are among them.
void check_partitions(std::uint32_t partitions, std::span<const std::uint32_t> proved = {});

struct Job {
  Rank rank;
  Client client;
  Subject subject;
  SrsClaim srs;
  std::shared_ptr<WitnessSource> source;
  std::unique_ptr<JobObserver> observer;
  Nanoseconds opened_at = 0;
  Nanoseconds deadline = kNever;
  Stopwatch stopwatch{0};
  std::vector<bool> submitted;  ///< By partition. Empty until their number is known.
  std::uint32_t proved = 0;
  std::uint32_t proved_before = 0;  ///< Those of `proved` that the client came with.

  std::set<LeaseId> leases;
  std::size_t open_leases = 0;  ///< Not yet being proved.
  /// A job with no lease keeps its claim on its SRS for a while: it is likely to ask for one.
  Nanoseconds active_at = 0;
  std::string told_reason;
  std::vector<ipc::queue::Span> spans;

  [[nodiscard]] JobId id() const { return rank.job; }
  [[nodiscard]] const SrsEntry& entry() const { return *srs.entry(); }
  [[nodiscard]] std::uint32_t partitions() const {
    return static_cast<std::uint32_t>(submitted.size());
  }
  /// Among whom turns are fair.
  [[nodiscard]] std::string owner() const;
  /// For the log.
  [[nodiscard]] std::string label() const;

  void move(Lease& lease, Stage stage, const std::string& device, Nanoseconds at);
  /// For the stages that the job is in as a whole: srs_load and reading.
  void set_in(Stage stage, bool inside, Nanoseconds at);
  /// Device time so far for each proved partition, or else that of the SRS's last job.
  [[nodiscard]] Nanoseconds partition_time() const;

  [[nodiscard]] std::vector<ipc::PhaseTime> phases() const;
  [[nodiscard]] ipc::queue::Job describe() const;

 private:
  void add_span(Stage stage, const std::string& device, std::int32_t partition, Nanoseconds from,
                Nanoseconds to);

  std::map<Stage, Nanoseconds> inside_since_;
};

}  // namespace sealant::agent
