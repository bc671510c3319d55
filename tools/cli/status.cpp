// `sealant status` and `sealant queue`.
#include <memory>

#include "ipc/queue/fields.h"
#include "tools/cli/commands.h"
#include "tools/cli/inspect.h"

namespace sealant::cli {
namespace {

constexpr std::size_t kNameColumns = 48;

std::string state_line(const queue::Report& report) {
  return styled(state_word(report), style_of(report.state)) + " (" + state_detail(report) + ")";
}

Json json_head(const queue::Report& report) {
  return Json::object({{"state", name(report.state)}, {"now_ns", report.now_ns}});
}

Json status_json(const queue::Report& report, const std::string& path) {
  Json json = json_head(report);
  json.set("file", path).set("uptime_ns", age_ns(report, report.snapshot.started_at_ns));
  if (report.state <= queue::State::hung) json.set("heartbeat_age_ns", report.heartbeat_age_ns);
  queue::for_each_member(report.snapshot, [&](std::string_view key, const auto& member) {
    if (key != "recent_jobs") json.set(key, queue::to_json(member));
  });
  return json;
}

std::string job_counts(const queue::Snapshot& now) {
  std::uint64_t done = 0;
  std::uint64_t failed = 0;
  for (const auto& [priority, outcomes] : now.totals.jobs) {
    for (const auto& [outcome, count] : outcomes) (outcome == "ok" ? done : failed) += count;
  }
  std::uint64_t refused = 0;
  for (const auto& [priority, codes] : now.totals.refusals) {
    for (const auto& [code, count] : codes) refused += count;
  }
  return std::to_string(now.jobs.size()) + " open, " + std::to_string(done) + " done, " +
         std::to_string(failed) + " failed or cancelled" +
         (refused == 0 ? "" : ", " + std::to_string(refused) + " refused");
}

void print_summary(const queue::Report& report) {
  const queue::Snapshot& now = report.snapshot;
  const queue::Memory& memory = now.memory;
  Table table({"", ""});
  table.add({"State", state_line(report)});
  table.add({"Agent", now.version + ", pid " + std::to_string(now.pid)});
  table.add({"Back end", now.backend});
  table.add({"Jobs", job_counts(now)});
  table.add({"Clients", std::to_string(now.clients)});
  const std::string preparing =
      memory.preparing_bytes == 0 ? "" : ", preparing " + format_bytes(memory.preparing_bytes);
  table.add({"Memory", usage(memory.held_bytes(), memory.budget_bytes) + " (SRS " +
                           format_bytes(memory.srs_bytes) + preparing + ")"});
  table.add({"Pool", usage(memory.pool_used_bytes, memory.pool_bytes) + " in use; segments of " +
                         format_bytes(memory.segment_bytes) + " on " +
                         (memory.huge_pages ? "huge" : "small") + " pages"});
  if (now.totals.disk_wait_ns != 0) {
    table.add({"Disk", format_bytes(now.totals.srs_read_bytes) + " read; jobs have waited " +
                           format_duration(now.totals.disk_wait_ns) + " for it"});
  }
  for (const queue::Circuit& circuit : now.circuits) {
    if (circuit.problem.empty()) continue;
    table.add({circuit.name, styled("cannot be proved", Style::bad) + ": " + circuit.problem});
  }
  if (now.totals.client_fallbacks != 0) {
    table.add({"Clients", styled("fell back", Style::warning) + " to their own prover for " +
                              std::to_string(now.totals.client_fallbacks) + " proofs"});
  }
  for (const std::string& name : now.failed_preloads) {
    table.add({"Preload", styled("failed", Style::bad) + ": " + name});
  }
  for (const queue::Fallback& fallback : now.fallbacks) {
    table.add({"Fall-back", styled(fallback.kind, Style::warning) + ": " + fallback.reason});
  }
  table.print();
}

void print_devices(const std::vector<queue::Device>& devices) {
  Table table({"DEVICE", "NAME", "STATE", "MEMORY", ">PARTITIONS"});
  for (const queue::Device& device : devices) {
    std::string state = device.state == "failed" ? styled(device.state, Style::bad) : device.state;
    if (device.job_id != 0) state += ": job " + std::to_string(device.job_id) + " " + device.phase;
    table.add({device.id, device.name, state,
               device.budget_bytes == 0 ? "-" : usage(device.allocated_bytes, device.budget_bytes),
               std::to_string(device.partitions)});
  }
  print();
  table.print();
  for (const queue::Device& device : devices) {
    if (!device.problem.empty())
      print(styled(printable(device.id), Style::warning) + ": " + printable(device.problem, 2048));
  }
}

void print_preparing(const queue::Snapshot& now) {
  if (now.preparation || !now.unprepared.empty()) print();
  if (now.preparation) print(now.preparation->words());
  for (const queue::Unprepared& file : now.unprepared) {
    print(file.words() + (file.remedy.empty() ? "" : ": " + file.remedy));
  }
}

void print_srs(const std::vector<queue::Srs>& all) {
  Table table({"SRS", "STATE", ">IN MEMORY", ">JOBS", "NOTES"});
  for (const queue::Srs& srs : all) {
    std::string notes = srs.read_method;
    const auto note = [&](const std::string& text) { notes += (notes.empty() ? "" : ", ") + text; };
    if (!srs.digest.empty()) note("digest " + srs.digest);
    if (srs.prepared == "yes") note("prepared");
    if (srs.prepared == "no")
      note("not prepared, which would save a fifth of the GPU's work or more");
    if (srs.prepared == "passed over") note(styled("prepared file passed over", Style::warning));
    if (srs.pinned) note("always kept");
    if (srs.preloaded)
      note(srs.state == "streaming" ? styled("preloaded, but does not fit", Style::warning)
                                    : "preloaded");
    if (srs.insecure) note(styled("INSECURE", Style::warning));
    table.add({short_srs_name(srs.name, kNameColumns), srs.state,
               srs.state == "loaded" ? format_bytes(srs.bytes) : usage(srs.loaded_bytes, srs.bytes),
               std::to_string(srs.jobs), notes});
  }
  print();
  table.print();
}

void print_errors(const queue::Report& report) {
  Table table({">AGO", ">JOB", "ERROR"});
  for (const queue::Problem& problem : report.snapshot.recent_errors) {
    table.add({format_duration(age_ns(report, problem.at_ns)),
               problem.job_id == 0 ? "-" : std::to_string(problem.job_id),
               styled(problem.code, Style::bad) + ": " + problem.message});
  }
  print();
  table.print();
}

struct QueueArguments {
  QueueSource source;
  bool segments = false;
  bool recent = false;
};

std::vector<std::string> job_cells(const queue::Job& job, const std::vector<std::string>& rest) {
  std::vector<std::string> cells = {
      std::to_string(job.id), printable(job.client, 24) + "[" + std::to_string(job.pid) + "]",
      job.priority, job_subject(job),
      std::to_string(job.partitions_done) + "/" + std::to_string(job.partitions)};
  cells.insert(cells.end(), rest.begin(), rest.end());
  return cells;
}

void print_jobs(const queue::Report& report) {
  if (report.snapshot.jobs.empty()) {
    print("No open jobs.");
    return;
  }
  Table table(
      {">JOB", "CLIENT", "CLASS", "PROVES", ">DONE", "PHASE", ">AGE", ">LEFT", "WAITS FOR"});
  for (const queue::Job& job : report.snapshot.jobs) {
    table.add(job_cells(job, {job.phase, format_duration(age_ns(report, job.opened_at_ns)),
                              time_left(job), job.waits_for}));
  }
  table.print();
}

void print_recent(const queue::Report& report) {
  Table table({">JOB", "CLIENT", "CLASS", "PROVES", ">DONE", "OUTCOME", ">TOOK", ">AGO"});
  for (const queue::Job& job : report.snapshot.recent_jobs) {
    table.add(job_cells(job, {job.outcome, format_duration(job.ended_at_ns - job.opened_at_ns),
                              format_duration(age_ns(report, job.ended_at_ns))}));
  }
  print();
  table.print();
}

/// Neighbours with the same holder share a line.
void print_segments(const std::vector<queue::Segment>& segments) {
  Table table({">SEGMENTS", "STATE", ">LEASE", ">JOB", ">PID", ">UID", ">WRITTEN"});
  const auto number = [](auto n) { return n == 0 ? "-" : std::to_string(n); };
  for (std::size_t at = 0, end = 0; at < segments.size(); at = end) {
    const queue::Segment& first = segments[at];
    std::uint64_t used_bytes = 0;
    for (; end < segments.size() && segments[end].state == first.state &&
           segments[end].lease_id == first.lease_id && segments[end].uid == first.uid;
         ++end) {
      used_bytes += segments[end].used_bytes;
    }
    table.add({std::to_string(first.index) +
                   (end - at > 1 ? "-" + std::to_string(segments[end - 1].index) : ""),
               first.state, number(first.lease_id), number(first.job_id), number(first.pid),
               first.uid < 0 ? "-" : std::to_string(first.uid),
               used_bytes == 0 ? "-" : format_bytes(used_bytes)});
  }
  print();
  table.print();
}

Exit show_queue(const QueueArguments& args, const Globals& globals) {
  const queue::Report report = args.source.read(globals);
  const queue::Snapshot& now = report.snapshot;
  if (globals.json) {
    Json json = json_head(report).set("jobs", queue::to_json(now.jobs));
    if (args.recent) json.set("recent_jobs", queue::to_json(now.recent_jobs));
    if (args.segments) json.set("segments", queue::to_json(now.segments));
    print_json(json);
  } else {
    if (report.state != queue::State::running) {
      print("The agent is " + state_line(report) + ". This is its last state.");
    }
    print_jobs(report);
    if (args.recent) print_recent(report);
    if (args.segments) print_segments(now.segments);
  }
  return exit_code(report.state);
}

}  // namespace

Exit print_status(const QueueSource& source, const Globals& globals) {
  queue::Report report;
  try {
    report = source.read(globals);
  } catch (const Error& error) {
    if (error.code() != Code::no_agent) throw;
    if (globals.json) {
      print_json(Json::object({{"state", "stopped"}, {"message", error.what()}}));
    } else {
      print("State  " + styled("stopped", Style::warning) + "\n" + error.what());
    }
    return Exit::no;
  }
  if (globals.json) {
    print_json(status_json(report, source.path(globals)));
  } else {
    print_summary(report);
    if (!report.snapshot.devices.empty()) print_devices(report.snapshot.devices);
    if (!report.snapshot.srs.empty()) print_srs(report.snapshot.srs);
    print_preparing(report.snapshot);
    if (!report.snapshot.recent_errors.empty()) print_errors(report);
  }
  return exit_code(report.state);
}

Command status_command() {
  auto source = std::make_shared<QueueSource>();
  return {.name = "status",
          .summary = "Show the agent's state, devices, memory, SRS and recent errors",
          .description =
              "It reads only the queue file, so it works on a hung or dead agent. The state is "
              "running, hung, stopped or crashed; the exit code is 0 only for running.",
          .options = {source->option()},
          .examples = {"sealant status", "sealant status --json | jq -r .state"},
          .run = [source](const Globals& globals) { return print_status(*source, globals); }};
}

Command queue_command() {
  auto args = std::make_shared<QueueArguments>();
  return {.name = "queue",
          .summary = "List the open jobs and what each waits for",
          .description =
              "It reads only the queue file. The exit code is 1 unless the agent is running.",
          .options = {{"--segments", "", "Also show who holds which segment", &args->segments},
                      {"--recent", "", "Also list the jobs that ended last", &args->recent},
                      args->source.option()},
          .examples = {"sealant queue --segments"},
          .run = [args](const Globals& globals) { return show_queue(*args, globals); }};
}

}  // namespace sealant::cli
