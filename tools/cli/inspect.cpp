#include "tools/cli/inspect.h"

#include <algorithm>

#include "ipc/runtime_dir.h"
#include "prover/filecoin/facts.h"

namespace sealant::cli {

std::string QueueSource::path(const Globals& globals) const {
  return file.empty() ? ipc::queue_path(ipc::find_runtime_dir(globals.runtime_dir)) : file;
}

queue::Report QueueSource::read(const Globals& globals) const {
  try {
    return queue::read(path(globals));
  } catch (const Error& error) {
    if (error.code() == Code::permission_denied && file.empty()) {
      throw Error(error.code(), error.what() + std::string(" Join the agent's group."));
    }
    if (error.code() != Code::not_found || !file.empty()) throw;
    throw Error(Code::no_agent, "No agent has run in " +
                                    printable(ipc::find_runtime_dir(globals.runtime_dir)) +
                                    ". Start sealantd, or name its folder with --runtime-dir.");
  }
}

Style style_of(queue::State state) {
  if (state == queue::State::running) return Style::good;
  return state == queue::State::stopped ? Style::warning : Style::bad;
}

std::uint64_t age_ns(const queue::Report& report, std::uint64_t at_ns) {
  return report.now_ns - std::min(report.now_ns, at_ns);
}

std::string state_word(const queue::Report& report) {
  const bool starting = report.state == queue::State::running && !report.snapshot.ready;
  return std::string(starting ? "starting" : name(report.state));
}

std::string state_detail(const queue::Report& report) {
  const queue::Snapshot& now = report.snapshot;
  const std::string uptime = format_duration(age_ns(report, now.started_at_ns));
  switch (report.state) {
    case queue::State::running:
      if (!now.draining) return "up " + uptime;
      return "up " + uptime + (now.draining_all ? ", draining: refuses PoSts too" : ", draining");
    case queue::State::hung:
      return "no heartbeat for " + format_duration(report.heartbeat_age_ns);
    case queue::State::stopped:
      return now.start_failed ? "its start failed" : "ended cleanly after " + uptime;
    case queue::State::crashed:
      break;
  }
  return "last seen after " + uptime + " up";
}

std::string usage(std::uint64_t used_bytes, std::uint64_t budget_bytes) {
  return format_bytes(used_bytes) + (budget_bytes == 0 ? "" : " of " + format_bytes(budget_bytes));
}

std::string short_srs_name(const std::string& name, std::size_t columns) {
  constexpr std::size_t kHashColumns = 8;
  const std::string base = name.substr(name.rfind('/') + 1);
  if (const auto circuit = filecoin::find_circuit(base)) return printable(circuit->name(), columns);
  const std::size_t dash = base.rfind('-');
  if (base.size() <= columns || dash == std::string::npos || columns < 2 * kHashColumns) {
    return printable(base, columns);
  }
  return printable(base, columns - kHashColumns) + printable(base.substr(dash + 1, kHashColumns));
}

std::string job_subject(const queue::Job& job) {
  std::string subject = job.circuit.empty() ? short_srs_name(job.srs, 24) : job.circuit;
  if (job.miner) subject += " f0" + std::to_string(*job.miner);
  if (job.sector) subject += " sector " + std::to_string(*job.sector);
  return subject;
}

std::string time_left(const queue::Job& job) {
  return job.remaining_ns == 0 ? "-" : format_duration(job.remaining_ns);
}

}  // namespace sealant::cli
