// The jobs in words: what each waits for, and their part of the status.
#pragma once

#include "agent/jobs/jobs.h"

namespace sealant::agent {

class JobReport {
 public:
  JobReport(const Context& context, const Jobs& jobs, const Pool& pool, const SrsCache& cache)
      : context_(context), jobs_(jobs), pool_(pool), cache_(cache) {}

  /// Empty while the job is worked on. What comes before a colon names the cause.
  [[nodiscard]] std::string waits_for(const Job& job) const;
  /// The most urgent first.
  [[nodiscard]] std::vector<ipc::queue::Job> jobs() const;
  [[nodiscard]] std::vector<ipc::queue::Segment> segments() const;

 private:
  const Context& context_;
  const Jobs& jobs_;
  const Pool& pool_;
  const SrsCache& cache_;
};

}  // namespace sealant::agent
