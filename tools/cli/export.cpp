// `sealant metrics` and `sealant trace`: the queue file in other tools' formats.
#include <algorithm>
#include <map>
#include <memory>

#include "ipc/metrics/metrics.h"
#include "ipc/queue/fields.h"
#include "tools/cli/commands.h"
#include "tools/cli/inspect.h"

namespace sealant::cli {
namespace {

Exit metrics(const QueueSource& source, const Globals& globals) {
  const queue::Report report = source.read(globals);
  if (globals.json) {
    print_json(Json::object(
        {{"state", name(report.state)},
         {"open_jobs", report.snapshot.jobs.size()},
         {"bucket_seconds", queue::to_json(std::vector<double>(std::begin(queue::kBucketSeconds),
                                                               std::end(queue::kBucketSeconds)))},
         {"totals", queue::to_json(report.snapshot.totals)},
         {"memory", queue::to_json(report.snapshot.memory)},
         {"devices", queue::to_json(report.snapshot.devices)}}));
  } else {
    const std::string text = ipc::metrics::to_text(report);
    print(std::string_view(text).substr(0, text.size() - 1));
  }
  return Exit::yes;
}

/// Chrome's trace event format, which Perfetto opens. A job is a process there, and each of its
/// tracks a thread. The slices of one thread must not overlap, so a track can take several.
class Trace {
 public:
  explicit Trace(std::uint64_t origin_ns) : origin_ns_(origin_ns) {}

  void add(const queue::Job& job, std::uint64_t end_at_ns) {
    rows_.clear();
    add_name("process_name", job, 0,
             "job " + std::to_string(job.id) + ": " + job.client + " (" + job.priority + ")");
    std::vector<queue::Span> spans = job.spans;
    std::ranges::stable_sort(spans, {}, &queue::Span::start_at_ns);
    add_slice(job, {job.outcome.empty() ? "open" : job.outcome, "job", -1, job.opened_at_ns,
                    end_at_ns - std::min(end_at_ns, job.opened_at_ns)});
    for (const queue::Span& span : spans) add_slice(job, span);
  }

  [[nodiscard]] Json json() const {
    return Json::object({{"displayTimeUnit", "ms"}, {"traceEvents", events_}});
  }

 private:
  struct Row {
    std::string track;
    std::uint64_t free_at_ns;
  };

  void add_name(const char* kind, const queue::Job& job, std::size_t row, const std::string& name) {
    events_.push(Json::object({{"ph", "M"},
                               {"name", kind},
                               {"pid", job.id},
                               {"tid", thread_id(job, row)},
                               {"args", Json::object({{"name", name}})}}));
  }

  /// Perfetto takes threads with one id for one thread, whatever their process.
  std::size_t thread_id(const queue::Job& job, std::size_t row) {
    return thread_ids_.try_emplace({job.id, row}, kFirstThreadId + thread_ids_.size())
        .first->second;
  }

  void add_slice(const queue::Job& job, const queue::Span& span) {
    std::size_t row = 0;
    while (row < rows_.size() &&
           (rows_[row].track != span.track || rows_[row].free_at_ns > span.start_at_ns)) {
      ++row;
    }
    if (row == rows_.size()) {
      rows_.push_back({span.track, 0});
      add_name("thread_name", job, row, span.track);
    }
    rows_[row].free_at_ns = span.start_at_ns + span.duration_ns;
    const std::uint64_t start_ns = span.start_at_ns - std::min(span.start_at_ns, origin_ns_);
    events_.push(Json::object(
        {{"ph", "X"},
         {"name", span.phase},
         {"pid", job.id},
         {"tid", thread_id(job, row)},
         {"ts", static_cast<double>(start_ns) / 1e3},
         {"dur", static_cast<double>(span.duration_ns) / 1e3},
         {"args", row == 0             ? Json::object({{"srs", job.srs},
                                                       {"proves", job_subject(job)},
                                                       {"partitions", job.partitions}})
                  : span.partition < 0 ? Json::object()
                                       : Json::object({{"partition", span.partition}})}}));
  }

  static constexpr std::size_t kFirstThreadId = 1'000'000'000;  // Apart from the jobs' ids.

  std::uint64_t origin_ns_;
  std::vector<Row> rows_;
  std::map<std::pair<std::uint64_t, std::size_t>, std::size_t> thread_ids_;
  Json events_ = Json::array();
};

struct TraceArguments {
  QueueSource source;
  std::string output;
};

Exit trace(const TraceArguments& args, const Globals& globals) {
  const queue::Report report = args.source.read(globals);
  const queue::Snapshot& now = report.snapshot;
  Trace timeline(now.started_at_ns);
  for (const queue::Job& job : now.recent_jobs) timeline.add(job, job.ended_at_ns);
  for (const queue::Job& job : now.jobs) timeline.add(job, report.now_ns);
  if (args.output.empty()) {
    print_json(timeline.json());
    return Exit::yes;
  }
  save(args.output, timeline.json().text() + "\n");
  const std::size_t jobs = now.recent_jobs.size() + now.jobs.size();
  if (globals.json) {
    print_json(Json::object({{"file", args.output}, {"jobs", jobs}}));
  } else {
    print("Wrote " + std::to_string(jobs) + " jobs to " + printable(args.output) +
          ". Open it at https://ui.perfetto.dev.");
  }
  return Exit::yes;
}

}  // namespace

Command metrics_command() {
  auto source = std::make_shared<QueueSource>();
  return {.name = "metrics",
          .summary = "Print the agent's metrics in Prometheus's text format",
          .description =
              "It reads only the queue file, and succeeds on a hung or dead agent too: "
              "`sealant_state` says which.",
          .options = {source->option()},
          .examples = {"sealant metrics | grep sealant_jobs_total"},
          .run = [source](const Globals& globals) { return metrics(*source, globals); }};
}

Command trace_command() {
  auto args = std::make_shared<TraceArguments>();
  return {.name = "trace",
          .summary = "Write the recent jobs as a Perfetto timeline",
          .description =
              "Each of the last 64 jobs shows its time with the client, in the queue, in each "
              "phase on a device, and in verification.",
          .options = {{"-o,--output", "FILE", "Write here, not to standard output", &args->output},
                      args->source.option()},
          .examples = {"sealant trace -o jobs.json"},
          .run = [args](const Globals& globals) { return trace(*args, globals); }};
}

}  // namespace sealant::cli
