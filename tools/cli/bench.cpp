// `sealant bench`: the kernels and whole proofs, on this machine's first device.
#include <algorithm>
#include <format>
#include <memory>

#include "cuda/benchmark.h"
#include "io/base/units.h"
#include "io/base/version/version.h"
#include "prover/setup/skewed.h"
#include "prover/setup/synthetic.h"
#include "tools/cli/bench_compare.h"
#include "tools/cli/bench_proofs.h"
#include "tools/cli/commands.h"
#include "tools/cli/output.h"
#include "tools/cli/platform.h"

namespace sealant::cli {
namespace {

struct Arguments {
  std::uint32_t log_domain = 0;
  std::vector<std::string> shapes;
  std::uint32_t partitions = 0;
  std::vector<std::string> gpu_memory;
  bool no_kernels = false;
  bool skew = false;
  bool cost_of_yielding = false;
  std::string backend = "auto";
  std::string compare;
};

/// Gathers a run's figures, and prints them as they come unless JSON is wanted.
class Report {
 public:
  explicit Report(bool quiet) : quiet_(quiet) {
    json.set("version", 1).set("commit", version::commit());
  }

  void say(const std::string& line) const {
    if (!quiet_) print(line);
  }

  void add(const std::string& name, double seconds, const std::string& note) {
    timings[name] = seconds * 1e3;
    say(std::format("\n{:<36}{:10.1f} ms  {}", name, seconds * 1e3, note));
  }

  void add_parts(const std::string& whole, const std::string& kind, const cuda::Profile& parts) {
    for (const auto& [name, seconds] : parts) {
      timings[std::format("{}/{} {}", whole, kind, name)] = seconds * 1e3;
      if (seconds > 5e-5) say(std::format("  {:<7}{:<27}{:10.1f} ms", kind, name, seconds * 1e3));
    }
  }

  Json json = Json::object();
  Timings timings;

 private:
  bool quiet_;
};

void bench_kernels(Report& report, unsigned log_size, std::uint64_t budget) {
  const cuda::KernelReport measured = cuda::measure_kernels(log_size, budget);
  report.json.set("driver", measured.driver)
      .set("fp_products_per_second", measured.fp_products_per_second)
      .set("fr_products_per_second", measured.fr_products_per_second);
  report.say(std::format("Driver {}. Limits: {:.1f} G products a second in Fp, {:.1f} G in Fr.",
                         measured.driver, measured.fp_products_per_second / 1e9,
                         measured.fr_products_per_second / 1e9));
  for (const cuda::KernelTiming& kernel : measured.kernels) {
    const std::string name = std::format("{} 2^{}", kernel.name, log_size);
    std::string note = kernel.plan;
    report.json.set(kernel.name + "_ms", kernel.seconds * 1e3).set(kernel.name + "_plan", note);
    if (kernel.limit_seconds > 0) {
      const double share = kernel.limit_seconds / kernel.seconds;
      report.json.set(kernel.name + "_share_of_limit", share);
      note = std::format("{:.0f}% of the limit; {}", share * 100, note);
    }
    report.add(name, kernel.seconds, note);
    if (kernel.profile.size() > 1) report.add_parts(name, "kernel", kernel.profile);
  }
}

void bench_proofs(Report& report, prover::Platform& platform, const Arguments& args,
                  prover::setup::CircuitShape shape, const std::vector<std::uint64_t>& budgets) {
  if (args.log_domain != 0) shape = scaled(shape, args.log_domain);
  const std::uint32_t usual = shape.name == "porep" ? 10 : 1;
  const std::uint32_t partitions = args.partitions != 0 ? args.partitions : usual;
  const ProofBench bench(platform, synthetic_circuit(shape), partitions);
  for (const std::uint64_t budget : budgets) {
    const ProofTiming timing = bench.run(bench.partitions(), budget);
    const std::string name =
        std::format("{} 2^{} x{}{}", shape.name, shape.log_domain(), partitions,
                    budget == 0 ? "" : " in " + format_bytes(budget));
    report.add(
        name, timing.seconds,
        std::format("verified; {} of GPU memory, {} of it bases, uploaded in {:.2f} s",
                    format_bytes(timing.memory.allocated_bytes),
                    format_bytes(timing.memory.resident_bases_bytes), timing.upload_seconds));
    report.add_parts(name, "phase", timing.phases);
    report.add_parts(name, "kernel", timing.profile);
    if (args.cost_of_yielding) {
      const double seconds = bench.run(bench.partitions(), budget, false).seconds;
      report.add(
          name + " unyielding", seconds,
          std::format("verified; yielding costs {:.2f}%", 100 * (timing.seconds / seconds - 1)));
    }
  }
}

void bench_skew(Report& report, prover::Platform& platform, unsigned log_domain,
                std::uint64_t budget) {
  using prover::setup::kSkews;
  const ProofBench bench(platform, prover::setup::skewed_circuit(log_domain), kSkews.size());
  for (std::size_t i = 0; i < kSkews.size(); ++i) {
    const ProofTiming timing = bench.run(bench.partitions().subspan(i, 1), budget);
    const std::string name = std::format("witness_{} 2^{}", kSkews[i], log_domain);
    report.json.set(std::format("witness_{}_ms", kSkews[i]), timing.seconds * 1e3);
    report.add(name, timing.seconds, "verified");
    report.add_parts(name, "phase", timing.phases);
    report.add_parts(name, "kernel", timing.profile);
  }
}

/// Returns whether anything regressed.
bool report_changes(Report& report, const Timings& before, const std::string& path) {
  const std::vector<Change> changes = compare(before, report.timings);
  if (changes.empty()) {
    throw Error(Code::bad_argument, printable(path) +
                                        " has none of this run's timings. Give both "
                                        "runs the same options.");
  }
  Json regressions = Json::array();
  report.say("");
  for (const Change& change : changes) {
    if (!change.regressed()) continue;
    regressions.push(Json::object(
        {{"name", change.name}, {"old_ms", change.old_ms}, {"new_ms", change.new_ms}}));
    report.say(std::format("Slower: {}, from {:.1f} ms to {:.1f} ms", change.name, change.old_ms,
                           change.new_ms));
  }
  report.json.set("regressions", regressions);
  const bool any = std::ranges::any_of(changes, &Change::regressed);
  if (!any) report.say(std::format("None of {} timings is slower.", changes.size()));
  return any;
}

Exit run_bench(const Arguments& args, const Globals& globals) {
  if (args.log_domain != 0 &&
      (args.log_domain < prover::setup::kMinLogDomain || args.log_domain > prover::kMaxLogDomain)) {
    throw Error(Code::bad_argument,
                std::format("--log-domain is {}. Give {} to {}.", args.log_domain,
                            prover::setup::kMinLogDomain, prover::kMaxLogDomain));
  }
  std::vector<std::uint64_t> budgets;
  budgets.reserve(args.gpu_memory.size());
  for (const std::string& cap : args.gpu_memory) budgets.push_back(parse_size(cap));
  if (budgets.empty()) budgets.push_back(0);
  std::vector<prover::setup::CircuitShape> shapes;
  shapes.reserve(args.shapes.size());
  for (const std::string& name : args.shapes)
    shapes.push_back(prover::setup::benchmark_shape(name));
  const Timings before = args.compare.empty() ? Timings{} : read_timings(args.compare);

  const auto platform = choose_platform(args.backend);
  const bool kernels = !args.no_kernels && platform->name() == "cuda";
  if (!kernels && !args.skew && shapes.empty()) {
    throw Error(Code::bad_argument,
                "there is nothing to time: the kernels need a GPU, and proofs need --shape. Try "
                "`sealant bench --shape winning-post`.");
  }
  Report report(globals.json);
  const std::string device = platform->devices().front().name;
  report.json.set("device", device);
  report.say(std::format("Sealant {} on {}", version::line(), device));
  const unsigned log_domain = args.log_domain != 0 ? args.log_domain : prover::kMaxLogDomain;
  if (kernels) bench_kernels(report, log_domain, budgets[0]);
  if (args.skew) bench_skew(report, *platform, log_domain, budgets[0]);
  for (const auto& shape : shapes) bench_proofs(report, *platform, args, shape, budgets);

  const bool slower = !args.compare.empty() && report_changes(report, before, args.compare);
  Json timings = Json::object();
  for (const auto& [name, ms] : report.timings) timings.set(name, ms);
  if (globals.json) print_json(report.json.set("timings_ms", timings));
  return slower ? Exit::no : Exit::yes;
}

}  // namespace

Command bench_command() {
  auto args = std::make_shared<Arguments>();
  return {
      .name = "bench",
      .summary = "Time the GPU's kernels and whole proofs",
      .description =
          "Uses the first device directly, so stop the agent first. Every result is checked. "
          "A shape's parameters are made in memory: 44 GiB for PoRep at full size. With --compare "
          "it exits with 1 if a total, a phase or a kernel is over 5% slower.",
      .options =
          {{"--shape", "NAME", "Also prove this circuit: porep, snap, window-post or winning-post",
            &args->shapes},
           {"--log-domain", "N", "Scale everything to 2^N (default: full size)", &args->log_domain},
           {"--partitions", "N", "For each shape (default: 10 for PoRep, else 1)",
            &args->partitions},
           {"--gpu-memory", "SIZE", "A cap, or 0 for none. Proofs run under each one given",
            &args->gpu_memory},
           {"--skew", "",
            "Also prove a witness of random values, of one repeated value, and of ones",
            &args->skew},
           {"--no-kernels", "", "Time only the proofs", &args->no_kernels},
           {"--cost-of-yielding", "", "Also prove with no pauses for urgent work",
            &args->cost_of_yielding},
           {"--backend", "NAME", "Where to prove", &args->backend, false, {"auto", "cuda", "cpu"}},
           {"--compare", "FILE", "An earlier run's JSON", &args->compare}},
      .examples = {"sealant bench --json > before.json", "sealant bench --compare before.json",
                   "sealant bench --no-kernels --shape porep --gpu-memory 0 --gpu-memory 10GiB"},
      .run = [args](const Globals& globals) { return run_bench(*args, globals); }};
}

}  // namespace sealant::cli
