#include "tools/cli/agent_link.h"

#include <unistd.h>

#include "ipc/runtime_dir.h"
#include "prover/filecoin/facts.h"
#include "tools/cli/interrupt.h"

namespace sealant::cli {

std::string srs_argument(const std::string& given) {
  const bool here = given.find('/') == std::string::npos && ::access(given.c_str(), F_OK) == 0;
  if (here) return "./" + given;
  const auto circuit = filecoin::find_circuit(given);
  return circuit ? circuit->file_name() : given;
}

std::optional<queue::Report> try_read_queue(const std::string& runtime_dir) {
  try {
    return queue::read(ipc::queue_path(runtime_dir));
  } catch (const Error&) {
    return std::nullopt;
  }
}

AgentWatch::AgentWatch(const Globals& globals)
    : runtime_dir_(ipc::find_runtime_dir(globals.runtime_dir)), read_at_ns_(monotonic_ns()) {
  defer_interrupts();
}

const queue::Snapshot* AgentWatch::poll() {
  constexpr std::uint64_t kPeriodNs = 250'000'000;
  throw_if_interrupted();
  if (monotonic_ns() - read_at_ns_ < kPeriodNs) return nullptr;
  std::optional<queue::Report> report = try_read_queue(runtime_dir_);
  read_at_ns_ = monotonic_ns();
  if (!report) return nullptr;
  report_ = std::move(*report);
  if (report_.state == queue::State::hung) {
    throw Error(Code::no_agent, "The agent is hung: " + state_detail(report_) +
                                    ". See `sealant status`, and restart it.");
  }
  return &report_.snapshot;
}

}  // namespace sealant::cli
