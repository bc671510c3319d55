// What `sealant prove` prints.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "ipc/client/client.h"
#include "ipc/queue/reader.h"

namespace sealant::cli {

struct Run {
  struct Job {
    std::uint64_t start_ns = 0;  ///< From the start of the run.
    ipc::Outcome outcome;
  };

  std::vector<Job> jobs;  ///< At least one.
  std::uint32_t concurrency = 1;
  std::uint64_t wall_ns = 0;
  std::optional<ipc::queue::Report> agent;  ///< After the last job, for its peak memory.
};

/// In the order in which the jobs had them.
std::vector<ipc::PhaseTime> mean_phases(const Run& run);

void print_run(const Run& run);
void print_run_json(const Run& run);

}  // namespace sealant::cli
