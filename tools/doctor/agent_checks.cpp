// What the agent says of itself in its queue file.
#include <algorithm>
#include <format>
#include <set>

#include "cuda/sharing.h"
#include "io/base/text.h"
#include "io/base/units.h"
#include "tools/doctor/checks.h"

namespace sealant::doctor {
namespace {

using enum Level;
using ipc::queue::Report;
using ipc::queue::Snapshot;
using ipc::queue::State;

constexpr const char* kReadLog = "sudo journalctl -u sealantd -n 30";
/// A CUDA context of Lotus's or Curio's, and the least that PreCommit 2 works in.
constexpr std::uint64_t kNeighbourBytes = 2 * kGiB;
/// Older errors have been seen, or did no harm.
constexpr Nanoseconds kRecent = 24 * 3600 * kSecond;

Finding check_state(const Report& agent) {
  const Snapshot& snapshot = agent.snapshot;
  if (snapshot.start_failed) {
    const auto& errors = snapshot.recent_errors;
    return {"agent", problem,
            "its start failed" + (errors.empty() ? "" : ": " + errors.back().message),
            "sealantd --config /etc/sealant/sealantd.toml --check-config"};
  }
  const std::string detail = std::format("{} (pid {})", name(agent.state), snapshot.pid);
  if (agent.state == State::stopped) {
    return {"agent", warning, detail, "sudo systemctl start sealantd"};
  }
  if (agent.state != State::running) {
    return {"agent", problem, detail, std::string(kReadLog) + kRestart};
  }
  if (snapshot.ready) return {"agent", ok, detail};
  return {"agent", warning, std::format("starting (pid {})", snapshot.pid),
          "sealant status  # it is ready after its preloads and self-test"};
}

void check_drain(const Snapshot& snapshot, Findings& findings) {
  if (!snapshot.draining) return;
  findings.push_back({"drain", snapshot.draining_all ? problem : warning,
                      snapshot.draining_all ? "the agent takes no new job, not even a PoSt"
                                            : "the agent takes PoSts, but no new seal",
                      "sealant drain --resume"});
}

void check_loaded_params(const Snapshot& snapshot, Findings& findings) {
  for (const std::string& name : snapshot.failed_preloads) {
    findings.push_back(
        {"preload", problem, "the agent could not preload " + name,
         std::string(kReadLog) +
             "  # mend the file or the setting, then: sudo systemctl reload sealantd"});
  }
  for (const ipc::queue::Srs& srs : snapshot.srs) {
    const std::string& name = srs.circuit.empty() ? srs.name : srs.circuit;
    if (srs.preloaded && srs.state == "streaming") {
      findings.push_back(
          {"preload", warning,
           std::format("only {} of {} fit in memory, so the rest is read for each proof",
                       format_bytes(srs.loaded_bytes), name),
           "# free some memory, raise host_memory, or take it out of the preload setting"});
    }
    if (srs.digest != "mismatch") continue;
    findings.push_back({"digest", srs.insecure ? warning : problem,
                        name + " does not have its published digest",
                        "sealant params check " + shell_word(name)});
  }
}

void check_prepared(const Snapshot& snapshot, Findings& findings) {
  std::set<std::string> explained;
  if (const auto& work = snapshot.preparation) {
    explained.insert(work->circuit);
    findings.push_back({"prepared", ok, work->words()});
  }
  for (const ipc::queue::Unprepared& file : snapshot.unprepared) {
    explained.insert(file.circuit);
    findings.push_back({"prepared", file.remedy.empty() ? ok : warning, file.words(),
                        file.remedy.empty() ? "" : "# " + file.remedy});
  }
  for (const ipc::queue::Srs& srs : snapshot.srs) {
    const std::string remedy = "sudo sealant params prepare " + shell_word(srs.circuit);
    if (srs.prepared == "passed over") {
      findings.push_back(
          {"prepared", warning, "the prepared file of " + srs.circuit + " is passed over", remedy});
    } else if (srs.prepared == "no" && !explained.contains(srs.circuit)) {
      findings.push_back(
          {"prepared", ok,
           std::format("{} is not prepared: `{}` would save a fifth of the GPU's work or more",
                       srs.circuit, remedy)});
    }
  }
}

void check_refusals(const Snapshot& snapshot, Findings& findings) {
  for (const auto& [job_class, by_code] : snapshot.totals.refusals) {
    if (job_class == "bulk") continue;
    for (const auto& [code, count] : by_code) {
      if (count == 0) continue;
      findings.push_back(
          {"refusals", warning,
           std::format("since its start, the agent has refused {} jobs of class {} as {}", count,
                       job_class, code),
           kReadLog});
    }
  }
}

void check_errors(const Report& agent, Findings& findings) {
  const auto age = [&](const ipc::queue::Problem& error) {
    return agent.now_ns - std::min(agent.now_ns, error.at_ns);
  };
  const auto& errors = agent.snapshot.recent_errors;
  const auto count =
      std::ranges::count_if(errors, [&](const auto& error) { return age(error) < kRecent; });
  if (count == 0) return;
  findings.push_back(
      {"errors", warning,
       std::format("the agent lists {} in the last day; {} ago: {} [{}]", count,
                   format_duration(age(errors.back())), errors.back().message, errors.back().code),
       "sealant status"});
}

void check_devices(const Snapshot& snapshot, Findings& findings) {
  for (const ipc::queue::Device& device : snapshot.devices) {
    if (device.state == "failed") {
      findings.push_back({"device", problem,
                          std::format("{} gets no work: {}", device.id, device.problem),
                          "sudo systemctl reload sealantd  # tests it again now"});
      continue;
    }
    if (snapshot.backend != "cuda" || device.state == "unused") continue;
    if (!device.problem.empty()) {
      findings.push_back({"gpu_memory", warning, std::format("{}: {}", device.id, device.problem),
                          "nvidia-smi  # shows what holds its memory"});
      continue;
    }
    const std::uint64_t taken =
        std::min(device.total_bytes, device.budget_bytes + cuda::kContextBytes);
    const std::uint64_t left = device.total_bytes - taken;
    const std::string detail = std::format(
        "{}: while it proves, the agent takes {} of {}, which leaves {} for others", device.name,
        format_bytes(taken), format_bytes(device.total_bytes), format_bytes(left));
    if (left >= kNeighbourBytes) {
      findings.push_back({"gpu_memory", ok, detail});
    } else {
      findings.push_back({"gpu_memory", warning, detail,
                          "# raise gpu_headroom, or give PreCommit 2 another card"});
    }
  }
}

}  // namespace

void check_agent(const Machine& machine, Findings& findings) {
  const Report& agent = *machine.agent;
  findings.push_back(check_state(agent));
  if (!machine.agent_lives()) return;
  for (const auto check :
       {check_drain, check_loaded_params, check_prepared, check_refusals, check_devices}) {
    check(agent.snapshot, findings);
  }
  check_errors(agent, findings);
}

}  // namespace sealant::doctor
