#include "tools/cli/top_history.h"

#include <algorithm>

namespace sealant::cli {
namespace {

constexpr std::uint64_t kMinuteNs = 60'000'000'000;

void append(History::Series& series, double value) {
  constexpr std::size_t kMaxPoints = 600;
  series.push_back(value);
  if (series.size() > kMaxPoints) series.pop_front();
}

double rate(std::uint64_t before, std::uint64_t after, std::uint64_t elapsed_ns) {
  return static_cast<double>(after - std::min(before, after)) / static_cast<double>(elapsed_ns);
}

}  // namespace

void History::add(const ipc::queue::Report& report) {
  const ipc::queue::Snapshot& now = report.snapshot;
  if (now.started_at_ns != agent_started_at_ns_) *this = {};
  agent_started_at_ns_ = now.started_at_ns;
  Sample sample{report.now_ns, now.totals.partitions, {}};
  for (const auto& device : now.devices) sample.busy_ns.push_back(device.busy_ns);
  device_use_.clear();
  if (last_minute_.empty()) {
    last_minute_.push_back(sample);
    return;
  }
  const Sample& last = last_minute_.back();
  if (sample.at_ns <= last.at_ns) return;  // A dead agent's clock stands still.

  double mean_use = 0;
  for (std::size_t i = 0; i < std::min(sample.busy_ns.size(), last.busy_ns.size()); ++i) {
    device_use_.push_back(
        std::min(1.0, rate(last.busy_ns[i], sample.busy_ns[i], sample.at_ns - last.at_ns)));
    mean_use += device_use_.back() / static_cast<double>(sample.busy_ns.size());
  }
  append(use_, mean_use);
  const Sample& first = last_minute_.front();
  append(partitions_per_minute_,
         kMinuteNs * rate(first.partitions, sample.partitions, sample.at_ns - first.at_ns));
  append(memory_bytes_, static_cast<double>(now.memory.srs_bytes + now.memory.pool_used_bytes));
  last_minute_.push_back(sample);
  while (sample.at_ns - last_minute_.front().at_ns > kMinuteNs) last_minute_.pop_front();
}

}  // namespace sealant::cli
