// A job and its leases, as the loop keeps them.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "agent/connections.h"
#include "agent/policy/pool_ledger.h"
#include "agent/policy/stopwatch.h"
#include "agent/srs/entry.h"

namespace sealant::agent {

/// It outlives its job while a thread or a device still has its segments.
struct Lease {
  enum class State : std::uint8_t {
    requested,
    granted,
    writing,
    written,  ///< Submitted, and waiting for its SRS to be loaded again.
    proving,
  };

  LeaseId id = 0;
  JobId job = 0;
  Caller caller;
  std::int32_t pid = 0;
  std::uint32_t wanted = 0;
  State state = State::requested;
  SrsHandle entry;
  bool holds_srs = false;  ///< It is one of the entry's `leases`, which keep the SRS in memory.
  std::vector<SegmentIndex> segments;
  std::vector<std::uint32_t> used_bytes;
  std::int32_t partition = -1;

  Stage stage = Stage::client;
  std::string device;
  Nanoseconds since = 0;

  void hold_srs();
  void let_go_of_srs(Nanoseconds now);
};

struct Job {
  Rank rank;
  Client client;
  SrsHandle entry;
  Nanoseconds opened_at = 0;
  Nanoseconds deadline = kNever;
  Stopwatch stopwatch{0};
  std::vector<bool> submitted;  ///< By partition.
  std::uint32_t proved = 0;

  std::set<LeaseId> leases;
  std::size_t open_leases = 0;  ///< Not yet submitted.
  /// A job with no lease keeps its claim on its SRS for a while: it is likely to ask for one.
  Nanoseconds active_at = 0;
  Nanoseconds srs_wait_since = kNever;
  std::string told_reason;
  std::vector<ipc::queue::Span> spans;

  [[nodiscard]] JobId id() const { return rank.job; }
  [[nodiscard]] std::uint32_t partitions() const {
    return static_cast<std::uint32_t>(submitted.size());
  }
  /// Among whom turns are fair.
  [[nodiscard]] std::string owner() const;

  void move(Lease& lease, Stage stage, const std::string& device, Nanoseconds at);
  void wait_for_srs(bool waiting, Nanoseconds at);
  /// Device time so far for each proved partition, or else that of the SRS's last job.
  [[nodiscard]] Nanoseconds partition_time() const;

  [[nodiscard]] std::vector<ipc::PhaseTime> phases() const;
  [[nodiscard]] ipc::queue::Job describe() const;

 private:
  void add_span(Stage stage, const std::string& device, std::int32_t partition, Nanoseconds from,
                Nanoseconds to);
};

}  // namespace sealant::agent
