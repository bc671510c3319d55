// `sealant prove`: one job from witness files, or many for a measurement.
#include <unistd.h>

#include <memory>

#include "ipc/witness/file.h"
#include "tools/cli/agent_link.h"
#include "tools/cli/commands.h"
#include "tools/cli/own_files.h"
#include "tools/cli/repetition.h"

namespace sealant::cli {
namespace {

struct Arguments {
  std::string params;
  std::vector<std::string> witnesses;
  std::string output;
  std::string priority;
  std::string deadline;
  Repetition repetition;
  std::uint32_t threads = 0;
  std::string r;
  std::string s;
  std::string name = "sealant-prove";
};

ipc::Priority priority(const std::string& text) {
  if (const auto known = ipc::parse_priority(text.empty() ? "infer" : text)) return *known;
  throw Error(Code::bad_argument, "--priority takes bulk, window_post or winning_post, not \"" +
                                      printable(text, 80) + "\".");
}

Exit prove(const Arguments& args, const Globals& globals) {
  args.repetition.check();
  const bool to_stdout = args.output == "-";
  if (to_stdout && (globals.json || ::isatty(STDOUT_FILENO) == 1)) {
    throw Error(Code::bad_argument,
                "-o - writes raw bytes in place of the report, which suits neither --json nor a "
                "terminal. Leave it out: the report has the proofs in hex.");
  }
  check_output(args.output, Output::proofs);
  ipc::Job job{.srs = srs_argument(args.params),
               .priority = priority(args.priority),
               .deadline_ms =
                   (parse_duration("--deadline", args.deadline) + kMillisecond - 1) / kMillisecond};
  const std::vector<witness::File> files(args.witnesses.begin(), args.witnesses.end());
  for (const witness::File& file : files) {
    job.partitions.push_back({&file, parse_blinding("-r", args.r), parse_blinding("-s", args.s)});
  }
  const Run run =
      repeat_job(args.repetition,
                 {.runtime_dir = globals.runtime_dir, .name = args.name, .threads = args.threads},
                 [&](ipc::Client& client, ipc::Client::Observer observer) {
                   return client.prove(job, std::move(observer));
                 });
  // Printed first, so that a path which cannot be written does not cost the proofs.
  if (!to_stdout) (globals.json ? print_run_json : print_run)(run);
  if (!args.output.empty()) {
    std::string bytes;
    for (const auto& [start_ns, outcome] : run.jobs) {
      for (const ipc::Proof& proof : outcome.proofs) {
        bytes.append(proof.compressed.begin(), proof.compressed.end());
      }
    }
    save(args.output, bytes);
  }
  return Exit::yes;
}

}  // namespace

Command prove_command() {
  auto args = std::make_shared<Arguments>();
  return {
      .name = "prove",
      .summary = "Have the agent prove witness files",
      .description =
          "The files are the partitions of one job. It prints each verified proof in hex, and "
          "where the time went. With --count it repeats the job, and reports throughput, "
          "percentiles and peak memory; the JSON also has each job's latency and proofs.",
      .options =
          {{"witness,--witness", "WITNESS", "One partition's witness file", &args->witnesses,
            kRequired},
           {"--params", "FILE",
            "A .params file, a file name in the agent's params folder, or a name such as porep-32g",
            &args->params, kRequired},
           {"-o,--output", "FILE",
            "Write every job's proofs here, 192 bytes each; - is standard output", &args->output},
           {"--priority", "CLASS",
            "bulk, window_post or winning_post (default: SEALANT_PRIORITY, else by the parameters)",
            &args->priority},
           {"--deadline", "TIME", "When the proofs are due, from the job's start, as in 30s",
            &args->deadline},
           {"--count", "N", "Jobs to run", &args->repetition.count},
           {"--concurrency", "K", "Jobs to keep open at once", &args->repetition.concurrency},
           {"--pause", "TIME", "Before each job, wait a random time up to this",
            &args->repetition.pause},
           {"--seed", "N", "Decides the pauses", &args->repetition.seed},
           {"--threads", "N", "Threads that write a witness (default: one a core)", &args->threads},
           {"-r,--r", "NUMBER", "A fixed r, to compare proofs; it gives up zero knowledge",
            &args->r},
           {"-s,--s", "NUMBER", "A fixed s, likewise", &args->s},
           {"--name", "TEXT", "The client's name in the queue", &args->name}},
      .examples = {"sealant prove --params test/porep.params -o proof.bin test/porep-1.witness",
                   "sealant prove --params test/porep.params --count 100 --concurrency 4 "
                   "test/porep-1.witness"},
      .run = [args](const Globals& globals) { return prove(*args, globals); }};
}

}  // namespace sealant::cli
