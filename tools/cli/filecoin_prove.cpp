// `sealant filecoin prove`.
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <ctime>
#include <filesystem>
#include <future>
#include <memory>

#include "ipc/sealed_file.h"
#include "prover/filecoin/generator.h"
#include "prover/filecoin/plan.h"
#include "prover/filecoin/testing/digest.h"
#include "prover/filecoin/testing/private_witness.h"
#include "prover/parallel.h"
#include "tools/cli/commands.h"
#include "tools/cli/filecoin_input.h"
#include "tools/cli/filecoin_report.h"
#include "tools/cli/output.h"
#include "tools/cli/own_files.h"
#include "tools/cli/params_name.h"
#include "tools/cli/proof_check.h"
#include "tools/cli/repetition.h"

namespace sealant::cli {
namespace {

using filecoin::Generator;
using witness::Vector;

struct Arguments {
  FilecoinInput input;
  std::string params_dir;
  std::string out;
  Repetition repetition;
  bool synth_only = false;
  std::string deadline;
  std::string r;
  std::string s;
};

std::uint64_t cpu_ns() {
  timespec time{};
  ::clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &time);
  return (time.tv_sec * kSecond) + time.tv_nsec;
}

void add_census(const filecoin::Circuit& circuit, const witness::View& view,
                FilecoinReport& report) {
  report.add_counts(filecoin::plan_of(circuit).counts());
  std::uint64_t bytes = 0;
  for (const witness::Extent& extent : view.extents()) bytes += extent.size();
  report.add("packed_mib", bytes / kMiB);
  for (const Vector vector : {Vector::aux, Vector::a, Vector::b, Vector::c}) {
    const auto [zeros, ones, small, full_width] = filecoin::count_values(view, vector);
    report.add(
        std::string("values_of_") + name(vector),
        Json::object(
            {{"zeros", zeros}, {"ones", ones}, {"small", small}, {"full_width", full_width}}));
  }
}

/// The first partition is written once before the clock starts, so that its memory has its pages,
/// as an agent's pool has.
void synthesize_only(const Arguments& args, FilecoinReport& report) {
  std::uint64_t start_ns = monotonic_ns();
  const Generator generator = args.input.generator();
  const filecoin::Circuit& circuit = generator.type().circuit;
  report.add("partitions", generator.partitions());
  report.add_time("read and check", monotonic_ns() - start_ns);

  const std::uint32_t count = args.repetition.count;
  std::vector<std::unique_ptr<filecoin::PrivateWitness>> memories;
  while (memories.size() < std::min(count, args.repetition.concurrency)) {
    memories.push_back(std::make_unique<filecoin::PrivateWitness>(circuit));
    const witness::View view = memories.back()->write(generator, 0);
    if (memories.size() == 1) add_census(circuit, view, report);
  }

  start_ns = monotonic_ns();
  const std::uint64_t cpu_start_ns = cpu_ns();
  const auto run_share = [&](std::size_t share) {
    for (std::size_t job = share; job < count; job += memories.size()) {
      for (std::uint32_t k = 0; k < generator.partitions(); ++k)
        memories[share]->write(generator, k);
    }
  };
  std::vector<std::future<void>> threads(memories.size());
  for (std::size_t i = 0; i < threads.size(); ++i)
    threads[i] = std::async(std::launch::async, run_share, i);
  for (std::future<void>& thread : threads) thread.get();
  report.add_totals(count, monotonic_ns() - start_ns);
  report.add_time("cpu for a partition",
                  (cpu_ns() - cpu_start_ns) / count / generator.partitions());
}

void add_phases(const Run& run, std::uint64_t reading_ns, FilecoinReport& report) {
  std::uint64_t synthesis_ns = 0;
  for (const auto& [name, duration_ns] : mean_phases(run)) {
    if (name == "reading") {
      reading_ns += duration_ns;
    } else if (name == "synthesis") {
      synthesis_ns = duration_ns;
    } else {
      const bool own = name == "connect" || name == "reconnect" || name == "remainder";
      report.add_time(own ? name : "agent " + name, duration_ns);
    }
  }
  report.add_time("read and check", reading_ns);
  report.add_time("synthesis", synthesis_ns);
}

/// As ipc::make_sealed_file, on all cores. Writes to one file take turns, and page faults do not.
Fd sealed_copy(std::span<const std::byte> bytes) {
  const std::string label = "a memfd for the vanilla proofs";
  Fd file = ipc::make_sealable_file();
  if (::ftruncate(file.get(), off_t(bytes.size())) != 0) throw system_error("Cannot grow " + label);
  {
    const Mapping mapping(file.get(), bytes.size(), Mapping::Access::write, label);
    prover::parallel_ranges(bytes.size(), 2 * kMiB, [&](std::size_t begin, std::size_t end) {
      std::memcpy(&mapping.bytes()[begin], &bytes[begin], end - begin);
    });
  }
  ipc::seal_file(file.get());
  return file;
}

/// Returns the first job's proofs.
std::string prove_through_agent(const Arguments& args, const Globals& globals,
                                FilecoinReport& report) {
  const std::uint64_t start_ns = monotonic_ns();
  ipc::VanillaJob job{
      .deadline_ms =
          (parse_duration("--deadline", args.deadline) + kMillisecond - 1) / kMillisecond,
      .r = parse_blinding("-r", args.r),
      .s = parse_blinding("-s", args.s)};
  {
    const filecoin::VanillaInput input = args.input.read();
    job.statement = input.statement;
    job.proofs = std::make_shared<const Fd>(sealed_copy(input.proofs));
  }
  // The agent holds its own files to Filecoin's key, and trusts one that comes with the job.
  const filecoin::Circuit circuit = filecoin::checked_type(job.statement).circuit;
  std::optional<Worth> worth;
  if (!args.params_dir.empty()) {
    const std::string path = locate_circuit(circuit, args.params_dir, Need::parameters);
    job.srs = std::filesystem::absolute(path);
    worth.emplace(path, circuit);
  }
  const std::uint64_t reading_ns = monotonic_ns() - start_ns;

  const auto prove_once = [&](ipc::Client& client, ipc::Client::Observer observer) {
    try {
      return client.prove_vanilla(job, std::move(observer));
    } catch (const Error& error) {
      throw args.input.naming_files(error);
    }
  };
  const Run run =
      repeat_job(args.repetition, {.runtime_dir = globals.runtime_dir, .name = "sealant-filecoin"},
                 prove_once);

  if (worth) {
    note(worth->sentence);
    report.add("filecoin_key", worth->is_filecoin_key);
  }
  const std::vector<ipc::Proof>& proofs = run.jobs[0].outcome.proofs;
  report.add("partitions", proofs.size());
  report.add_totals(args.repetition.count, reading_ns + run.wall_ns);
  add_phases(run, reading_ns, report);
  if (run.jobs.size() > 1) {
    Json each = Json::array();
    for (const Run::Job& done : run.jobs) each.push(seconds(reading_ns + done.outcome.wall_ns));
    report.add("each_s", each);
  }
  std::string bytes;
  for (const ipc::Proof& proof : proofs)
    bytes.append(proof.compressed.begin(), proof.compressed.end());
  return bytes;
}

Exit prove(const Arguments& args, const Globals& globals) {
  args.repetition.check();
  check_output(args.out, Output::proofs);
  FilecoinReport report;
  if (args.synth_only) {
    if (!args.out.empty()) {
      throw Error(Code::bad_argument,
                  "--synth-only makes no proof for --out. Leave out one of them.");
    }
    synthesize_only(args, report);
    report.print(globals);
    return Exit::yes;
  }
  const std::string proof = prove_through_agent(args, globals, report);
  const std::string hex = to_hex(proof.data(), proof.size());
  try {
    if (args.out.empty()) {
      report.add("proof", hex);
    } else {
      save(args.out, proof);
    }
  } catch (const Error&) {
    // A path that cannot be written must not cost the proof.
    note("the proof is " + hex);
    throw;
  }
  if (args.out != "-") report.print(globals);
  return Exit::yes;
}

}  // namespace

Command filecoin_prove_command() {
  auto args = std::make_shared<Arguments>();
  return {.name = "prove",
          .summary = "Have the agent prove a commit phase 1, or other vanilla proofs",
          .description =
              "It prints the verified proof in hex, and where the time went. The partitions of a "
              "non-interactive PoRep are not aggregated.",
          .options = args->input.options(
              {{"--params-dir", "DIR",
                "Prove with the parameter file in this folder, even if the chain would refuse its "
                "proofs (default: the agent's own file)",
                &args->params_dir},
               {"-o,--out", "FILE",
                "Write the proof here, 192 bytes a partition, in place of printing it", &args->out},
               {"--deadline", "TIME", "When the proof is due, from the job's start, as in 30s",
                &args->deadline},
               {"--count", "N", "Prove it so many times, and report the throughput",
                &args->repetition.count},
               {"--concurrency", "K", "So many of them at once", &args->repetition.concurrency},
               {"--pause", "TIME", "Before each job, wait a random time up to this",
                &args->repetition.pause},
               {"--synth-only", "",
                "Only synthesise, with no agent, and count the first partition's values",
                &args->synth_only},
               {"-r,--r", "NUMBER", "A fixed r, to compare proofs; it gives up zero knowledge",
                &args->r},
               {"-s,--s", "NUMBER", "A fixed s, likewise", &args->s}}),
          .examples = {"sealant filecoin prove --type porep --c1 c1.json --params-dir test-params "
                       "-o proof.bin"},
          .run = [args](const Globals& globals) { return prove(*args, globals); }};
}

}  // namespace sealant::cli
