// The one order in which jobs get memory, segments and devices: by class, then by deadline, then by
// turn. Turns are start-time fair queueing over partitions, so a client that queues a hundred jobs
// delays a newcomer by about one.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <set>
#include <span>
#include <string>
#include <tuple>

#include "io/base/units.h"
#include "ipc/priority.h"
#include "ipc/statement.h"

namespace sealant::agent {

using ipc::Priority;
using JobId = std::uint64_t;
/// A lease carries one partition, so its id names that partition from the request to the proof.
using LeaseId = std::uint64_t;
using SrsId = std::uint64_t;

/// Fixed when a job opens. The lesser goes first.
struct Rank {
  Priority priority = Priority::bulk;
  Nanoseconds deadline = kNever;
  std::uint64_t turn = 0;
  JobId job = 0;

  bool operator==(const Rank&) const = default;
  auto operator<=>(const Rank& other) const {
    return std::tie(other.priority, deadline, turn, job) <=>
           std::tie(priority, other.deadline, other.turn, other.job);
  }
};

class Turns {
 public:
  /// How many partitions with a deadline may overtake waiting work of their class. Each partition
  /// of that work earns one more, so deadlines cannot starve it.
  static constexpr std::uint64_t kOvertakingCredit = 256;

  Rank open(JobId job, const std::string& client, Priority priority, std::uint32_t partitions,
            Nanoseconds deadline = kNever);
  /// The job has now been served `count` partitions in all. `waiting` are the sets of jobs that
  /// want work done. Only the first of those moves the turn on: a later job that filled a gap would
  /// put newcomers behind everything that its client has queued.
  void served(const Rank& rank, std::uint32_t count,
              std::span<const std::set<Rank>* const> waiting = {});
  void close(const Rank& rank, const std::string& client);

 private:
  struct Client {
    std::uint64_t next_turn = 0;
    std::size_t jobs = 0;
  };
  struct Class {
    std::uint64_t turn = 0;
    std::uint64_t overtaken = 0;
    std::size_t jobs_without_deadline = 0;
    std::map<std::string, Client> clients;
  };

  Class& class_of(Priority priority) { return classes_.at(static_cast<std::size_t>(priority)); }

  std::array<Class, ipc::kPriorityNames.size()> classes_;
};

Priority priority_of(filecoin::Kind kind);

/// The class of work that an SRS is for, from its file name and its number of inputs.
Priority infer_priority(std::string_view file_name, std::uint32_t inputs, std::uint32_t domain);

}  // namespace sealant::agent
