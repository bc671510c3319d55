// Rates and levels over time, from successive reports of the queue file.
#pragma once

#include <cstdint>
#include <deque>
#include <vector>

#include "ipc/queue/reader.h"

namespace sealant::cli {

class History {
 public:
  using Series = std::deque<double>;  ///< Oldest first.

  /// Starts afresh when the report is from another agent than the last.
  void add(const ipc::queue::Report& report);

  /// From 0 to 1, between the last two reports.
  [[nodiscard]] double use_of(std::size_t device) const {
    return device < device_use_.size() ? device_use_[device] : 0;
  }
  [[nodiscard]] const Series& use() const { return use_; }  ///< The mean of all devices.
  /// Each over the minute before it.
  [[nodiscard]] const Series& partitions_per_minute() const { return partitions_per_minute_; }
  [[nodiscard]] const Series& memory_bytes() const { return memory_bytes_; }

 private:
  struct Sample {
    std::uint64_t at_ns;
    std::uint64_t partitions;
    std::vector<std::uint64_t> busy_ns;
  };

  std::uint64_t agent_started_at_ns_ = 0;
  std::deque<Sample> last_minute_;
  std::vector<double> device_use_;
  Series use_;
  Series partitions_per_minute_;
  Series memory_bytes_;
};

}  // namespace sealant::cli
