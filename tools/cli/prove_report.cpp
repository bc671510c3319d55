#include "tools/cli/prove_report.h"

#include <algorithm>
#include <array>
#include <cstdio>

#include "io/host.h"
#include "tools/cli/output.h"

namespace sealant::cli {
namespace {

struct Summary {
  std::vector<ipc::PhaseTime> mean_phases;
  std::uint64_t mean_ns = 0;
  std::uint64_t mean_pack_ns = 0;
  std::uint64_t mean_lease_wait_ns = 0;
  std::vector<std::pair<const char*, std::uint64_t>> percentiles;
  double jobs_per_second = 0;
  double partitions_per_second = 0;
  std::vector<std::pair<const char*, std::uint64_t>> peak_bytes;
};

std::vector<std::pair<const char*, std::uint64_t>> peak_memory(const Run& run) {
  std::vector<std::pair<const char*, std::uint64_t>> peaks = {
      {"client", io::resident_memory().ordinary_peak_bytes()}};
  if (!run.agent) return peaks;
  peaks.emplace_back("agent", run.agent->snapshot.memory.peak_resident_bytes);
  std::uint64_t device_bytes = 0;
  for (const auto& device : run.agent->snapshot.devices) device_bytes += device.allocated_bytes;
  if (device_bytes != 0) peaks.emplace_back("devices", device_bytes);
  return peaks;
}

Summary summarise(const Run& run) {
  Summary out;
  std::vector<std::uint64_t> latencies;
  for (const auto& [start_ns, outcome] : run.jobs) {
    latencies.push_back(outcome.wall_ns);
    out.mean_ns += outcome.wall_ns;
    out.mean_pack_ns += outcome.pack_ns;
    out.mean_lease_wait_ns += outcome.lease_wait_ns;
    for (const ipc::PhaseTime& phase : outcome.phases) {
      auto sum = std::ranges::find(out.mean_phases, phase.name, &ipc::PhaseTime::name);
      if (sum == out.mean_phases.end()) {
        // Each job's last phase is its remainder, which stays last.
        const bool first_job = latencies.size() == 1;
        sum = out.mean_phases.insert(first_job ? sum : sum - 1, {phase.name, 0});
      }
      sum->duration_ns += phase.duration_ns;
    }
  }
  const std::size_t n = latencies.size();
  for (ipc::PhaseTime& phase : out.mean_phases) phase.duration_ns /= n;
  for (std::uint64_t* sum : {&out.mean_ns, &out.mean_pack_ns, &out.mean_lease_wait_ns}) *sum /= n;
  std::ranges::sort(latencies);
  // By nearest rank, so each is a latency that a job had.
  const auto rank = [&](std::size_t percent) { return latencies[((percent * n) + 99) / 100 - 1]; };
  out.percentiles = {{"min", latencies[0]},
                     {"p50", rank(50)},
                     {"p90", rank(90)},
                     {"p99", rank(99)},
                     {"max", rank(100)}};
  out.jobs_per_second = static_cast<double>(n) * 1e9 / static_cast<double>(run.wall_ns);
  out.partitions_per_second =
      out.jobs_per_second * static_cast<double>(run.jobs[0].outcome.proofs.size());
  out.peak_bytes = peak_memory(run);
  return out;
}

std::string decimal(double value, int places) {
  std::array<char, 32> text{};
  std::snprintf(text.data(), text.size(), "%.*f", places, value);
  return text.data();
}

std::string hex(const ipc::Proof& proof) {
  return to_hex(proof.compressed.data(), proof.compressed.size());
}

void print_phases(const Summary& summary, const char* heading) {
  Table table({"PHASE", heading, ">SHARE"});
  const auto add = [&](const std::string& name, std::uint64_t ns) {
    const double share = static_cast<double>(ns) / static_cast<double>(summary.mean_ns);
    table.add({name, format_duration(ns), decimal(100 * share, 1) + "%"});
  };
  for (const ipc::PhaseTime& phase : summary.mean_phases) add(phase.name, phase.duration_ns);
  add("total", summary.mean_ns);
  table.print();
  print("Meanwhile the client wrote witnesses for " + format_duration(summary.mean_pack_ns) +
        " and waited for segments for " + format_duration(summary.mean_lease_wait_ns) + ".");
}

template <class Format>
std::string listed(const std::vector<std::pair<const char*, std::uint64_t>>& values,
                   Format format) {
  std::string out;
  for (const auto& [name, value] : values) {
    out += (out.empty() ? "" : ", ") + (name + (" " + format(value)));
  }
  return out;
}

Json object_of(const std::vector<std::pair<const char*, std::uint64_t>>& values) {
  Json json = Json::object();
  for (const auto& [name, value] : values) json.set(name, value);
  return json;
}

Json phases_json(const std::vector<ipc::PhaseTime>& phases) {
  Json json = Json::array();
  for (const auto& [name, ns] : phases)
    json.push(Json::object({{"name", name}, {"duration_ns", ns}}));
  return json;
}

}  // namespace

std::vector<ipc::PhaseTime> mean_phases(const Run& run) { return summarise(run).mean_phases; }

void print_run(const Run& run) {
  const Summary summary = summarise(run);
  if (run.jobs.size() == 1) {
    const ipc::Outcome& outcome = run.jobs[0].outcome;
    for (const ipc::Proof& proof : outcome.proofs) print(hex(proof));
    print("\nJob " + std::to_string(outcome.job_id) + " (" + std::string(name(outcome.priority)) +
          "): " + std::to_string(outcome.proofs.size()) + " proved and verified in " +
          format_duration(outcome.wall_ns) + ".\n");
    print_phases(summary, ">TIME");
    return;
  }
  Table table({"", ""});
  table.add({"Jobs", std::to_string(run.jobs.size()) + " in " + format_duration(run.wall_ns) +
                         ", " + std::to_string(run.concurrency) + " at a time"});
  table.add({"Throughput", decimal(summary.jobs_per_second, 2) + " jobs/s, " +
                               decimal(summary.partitions_per_second, 2) + " partitions/s"});
  table.add({"Latency", listed(summary.percentiles, format_duration)});
  table.add({"Peak memory", listed(summary.peak_bytes, format_bytes)});
  table.print();
  print();
  print_phases(summary, ">MEAN");
}

void print_run_json(const Run& run) {
  const Summary summary = summarise(run);
  Json jobs = Json::array();
  for (const auto& [start_ns, outcome] : run.jobs) {
    Json proofs = Json::array();
    for (const ipc::Proof& proof : outcome.proofs) proofs.push(hex(proof));
    jobs.push(Json::object({{"id", outcome.job_id},
                            {"priority", name(outcome.priority)},
                            {"start_ns", start_ns},
                            {"latency_ns", outcome.wall_ns},
                            {"phases", phases_json(outcome.phases)},
                            {"pack_ns", outcome.pack_ns},
                            {"lease_wait_ns", outcome.lease_wait_ns},
                            {"witness_bytes", outcome.witness_bytes},
                            {"socket_bytes", outcome.socket_bytes},
                            {"reconnects", outcome.reconnects},
                            {"proofs", proofs}}));
  }
  print_json(
      Json::object({{"count", run.jobs.size()},
                    {"concurrency", run.concurrency},
                    {"wall_ns", run.wall_ns},
                    {"jobs_per_second", summary.jobs_per_second},
                    {"partitions_per_second", summary.partitions_per_second},
                    {"latency_ns", object_of(summary.percentiles).set("mean", summary.mean_ns)},
                    {"peak_memory_bytes", object_of(summary.peak_bytes)},
                    {"mean_phases", phases_json(summary.mean_phases)},
                    {"jobs", jobs}}));
}

}  // namespace sealant::cli
