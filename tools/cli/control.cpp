// `sealant preload`, `evict`, `params prepare`, `cancel` and `drain`: one request to the agent
// each.
#include <algorithm>
#include <cstdio>
#include <memory>

#include "tools/cli/agent_link.h"
#include "tools/cli/commands.h"
#include "tools/cli/interrupt.h"

namespace sealant::cli {
namespace {

using Watch = std::function<void(const queue::Snapshot&)>;

/// Returns when the agent has answered, and shows `watch` its state meanwhile.
void request(const Globals& globals, const ipc::Body& body,
             const std::vector<int>& descriptors = {}, const Watch& watch = {}) {
  AgentWatch agent(globals);
  ipc::Connection connection(agent.runtime_dir(), "sealant", [&] {
    if (const queue::Snapshot* now = agent.poll(); now != nullptr && watch) watch(*now);
  });
  connection.call<ipc::Done>(body, descriptors);
}

Exit done(const Globals& globals, const Json& json, const std::string& line) {
  print(globals.json ? json.text() : line);
  return Exit::yes;
}

struct SrsArguments {
  std::string params;
  bool no_wait = false;
  bool stop = false;

  Option option() {
    return {
        "params", "PARAMS",
        "A circuit such as porep-32g, a .params file, or a file name in the agent's params folder",
        &params, kRequired};
  }
};

Exit preload(const SrsArguments& args, const Globals& globals) {
  const ipc::NamedSrs srs = ipc::name_srs(srs_argument(args.params));
  {
    Progress progress("Loading");
    request(globals, ipc::Preload{srs.ref, !args.no_wait}, srs.descriptors(),
            [&](const queue::Snapshot& now) {
              const auto loading = std::ranges::find(now.srs, "loading", &queue::Srs::state);
              if (loading == now.srs.end()) return;
              progress.update(loading->loaded_bytes, loading->bytes,
                              short_srs_name(loading->name, 24));
            });
  }
  const std::string state = args.no_wait ? "loading" : "loaded";
  return done(globals, Json::object({{"srs", srs.ref.name}, {"state", state}}),
              short_srs_name(srs.ref.name, 255) + " is " + state + ".");
}

Exit evict(const SrsArguments& args, const Globals& globals) {
  const ipc::NamedSrs srs = ipc::name_srs(srs_argument(args.params));
  request(globals, ipc::Evict{srs.ref}, srs.descriptors());
  return done(globals, Json::object({{"srs", srs.ref.name}, {"state", "evicted"}}),
              short_srs_name(srs.ref.name, 255) + " leaves memory as soon as no job uses it.");
}

Exit prepare(const SrsArguments& args, const Globals& globals) {
  const ipc::NamedSrs srs = ipc::name_srs(srs_argument(args.params));
  try {
    Progress progress("Preparing", Progress::Unit::items);
    request(globals, ipc::Prepare{srs.ref, !args.no_wait, args.stop}, srs.descriptors(),
            [&](const queue::Snapshot& now) {
              if (!now.preparation) return;
              const std::string& obstacle = now.preparation->waits_for;
              progress.update(now.preparation->thousandths_done, 1000,
                              obstacle.empty() ? "" : "waits for " + obstacle);
            });
  } catch (const Error&) {
    if (interrupted() && !args.stop) {
      std::fputs("The agent goes on preparing: the same command with --stop ends that.\n", stderr);
    }
    throw;
  }
  const std::string state = args.stop ? "stopped" : args.no_wait ? "preparing" : "prepared";
  const std::string name = short_srs_name(srs.ref.name, 255);
  return done(globals, Json::object({{"srs", srs.ref.name}, {"state", state}}),
              args.stop
                  ? "Preparing " + name + " is stopped. Without --stop, it goes on from there."
                  : name + (args.no_wait ? " is being prepared." : " is prepared."));
}

Exit drain(const ipc::Drain& message, const Globals& globals) {
  if (message.resume && message.all) {
    throw Error(Code::bad_argument, "--resume ends every drain: leave --all out.");
  }
  const std::string effect = message.all ? "takes no jobs, not even PoSts," : "takes only PoSts";
  try {
    Progress progress("Draining", Progress::Unit::items);
    std::size_t most = 0;
    request(globals, message, {}, [&](const queue::Snapshot& now) {
      most = std::max(most, now.jobs.size());
      progress.update(most - now.jobs.size(), most, "jobs");
    });
  } catch (const Error&) {
    if (interrupted() && !message.resume) {
      std::fprintf(stderr, "The drain stays on: the agent %s until `sealant drain --resume`.\n",
                   effect.c_str());
    }
    throw;
  }
  return done(globals, Json::object({{"draining", !message.resume}}),
              message.resume
                  ? "The agent takes new jobs."
                  : "No job is left. The agent " + effect + " until `sealant drain --resume`.");
}

}  // namespace

Command preload_command() {
  auto args = std::make_shared<SrsArguments>();
  return {.name = "preload",
          .summary = "Load an SRS before a job needs it",
          .options = {args->option(),
                      {"--no-wait", "", "Return once the load has started", &args->no_wait}},
          .examples = {"sealant preload winning-32g"},
          .run = [args](const Globals& globals) { return preload(*args, globals); }};
}

Command evict_command() {
  auto args = std::make_shared<SrsArguments>();
  return {.name = "evict",
          .summary = "Drop an SRS from the agent's memory",
          .options = {args->option()},
          .examples = {"sealant evict porep-32g"},
          .run = [args](const Globals& globals) { return evict(*args, globals); }};
}

Command params_prepare_command() {
  auto args = std::make_shared<SrsArguments>();
  return {.name = "prepare",
          .summary = "Have the agent transform a parameter file once, for faster proofs",
          .description =
              "The agent does this by itself for PoRep and SnapDeals, in time that no job wants. "
              "This command starts at once, and takes up to half of a busy node's time. The "
              "result goes to the agent's cache_dir, and is used from then on. Proofs go on "
              "meanwhile, and the work pauses for PoSts. After a stop, the same command resumes "
              "it.",
          .options = {args->option(),
                      {"--no-wait", "", "Return once the work has started", &args->no_wait},
                      {"--stop", "", "Stop the work, and keep what is done", &args->stop}},
          .examples = {"sudo sealant params prepare porep-32g"},
          .run = [args](const Globals& globals) { return prepare(*args, globals); }};
}

Command cancel_command() {
  auto job = std::make_shared<std::uint64_t>();
  return {.name = "cancel",
          .summary = "End a job",
          .description = "A user may cancel their own jobs; root and the agent's user, any.",
          .options = {{"job", "JOB", "Its number in `sealant queue`", job.get(), kRequired}},
          .examples = {"sealant cancel 42"},
          .run = [job](const Globals& globals) {
            request(globals, ipc::Cancel{*job});
            return done(globals, Json::object({{"cancelled", *job}}),
                        "Job " + std::to_string(*job) + " is cancelled.");
          }};
}

Command drain_command() {
  auto message = std::make_shared<ipc::Drain>();
  return {.name = "drain",
          .summary = "Stop taking seals and other bulk jobs, and wait for the open jobs to end",
          .options = {{"--all", "", "Refuse PoSts too, which can cost blocks", &message->all},
                      {"--resume", "", "Take jobs again", &message->resume}},
          .examples = {"sealant drain && sudo systemctl restart sealantd"},
          .run = [message](const Globals& globals) { return drain(*message, globals); }};
}

}  // namespace sealant::cli
