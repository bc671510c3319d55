// sealant doctor
#include <algorithm>
#include <array>
#include <cstdio>
#include <memory>

#include "ipc/runtime_dir.h"
#include "tools/cli/commands.h"
#include "tools/cli/doctor_prove.h"
#include "tools/cli/doctor_setting.h"
#include "tools/cli/filecoin_report.h"
#include "tools/cli/output.h"
#include "tools/cli/params_name.h"
#include "tools/doctor/diagnosis.h"
#include "tools/doctor/program.h"

namespace sealant::cli {

namespace {

using doctor::Finding;
using doctor::Level;

struct Arguments {
  std::string params_dir;
  std::string sector_size;
  std::vector<std::string> programs;
  bool prove = false;
  std::string gateway;
  std::vector<std::string> types;

  [[nodiscard]] const filecoin::SectorSize* size() const {
    return sector_size.empty() ? nullptr : &filecoin::parse_sector_size(sector_size);
  }
};

std::string level_name(Level level) {
  return std::array{"ok", "warning", "problem"}[static_cast<std::size_t>(level)];
}

std::string padded(std::string text, std::size_t width) {
  text.resize(std::max(width, text.size()), ' ');
  return text;
}

void print_finding(const Finding& finding) {
  constexpr std::array kStyles{Style::good, Style::warning, Style::bad};
  print(styled(padded(level_name(finding.level), 9),
               kStyles[static_cast<std::size_t>(finding.level)]) +
        padded(finding.check + " ", 12) + finding.detail);
  if (!finding.fix.empty()) print(padded("", 21) + styled(finding.fix, Style::bold));
}

std::vector<Finding> check_all(const Arguments& args, const Globals& globals) {
  if (!args.programs.empty()) {
    std::vector<Finding> findings(args.programs.size());
    std::ranges::transform(args.programs, findings.begin(), doctor::check_program);
    return findings;
  }
  return doctor::diagnose(doctor::examine(ipc::find_runtime_dir(globals.runtime_dir),
                                          node_params_folder(args.params_dir, globals)),
                          args.size());
}

Json to_json(const Finding& finding) {
  return Json::object({{"check", finding.check},
                       {"level", level_name(finding.level)},
                       {"detail", finding.detail},
                       {"fix", finding.fix.empty() ? Json() : Json(finding.fix)}});
}

/// Ends the text, or prints `json` with the counts.
Exit conclude(const std::vector<Finding>& findings, const Globals& globals, Json json) {
  const auto problems = std::ranges::count(findings, Level::problem, &Finding::level);
  const auto warnings = std::ranges::count(findings, Level::warning, &Finding::level);
  if (globals.json) {
    print_json(json.set("problems", problems).set("warnings", warnings));
  } else {
    print("\nProblems: " + std::to_string(problems) + ". Warnings: " + std::to_string(warnings) +
          ".");
  }
  return problems == 0 ? Exit::yes : Exit::no;
}

Json show_setting(const TrialOptions& options, const Globals& globals) {
  auto lines = describe_setting(options.runtime_dir, options.params_dir);
  if (!options.gateway.empty()) {
    lines.emplace_back("gateway",
                       options.gateway + " (the lines above are of the caller's machine)");
  }
  Json json = Json::object();
  for (const auto& [name, text] : lines) {
    json.set(name, text);
    if (!globals.json) print(padded(name, 11) + printable(text));
  }
  if (!globals.json) print();
  return json;
}

Exit prove_each_type(const Arguments& args, const Globals& globals) {
  TrialOptions options{ipc::find_runtime_dir(globals.runtime_dir),
                       node_params_folder(args.params_dir, globals), args.gateway, args.size()};
  for (const std::string& type : args.types) options.kinds.push_back(filecoin::parse_kind(type));
  const std::vector<filecoin::Circuit> circuits = plan_trials(options);
  const Json setting = show_setting(options, globals);
  std::vector<Finding> findings;
  Json list = Json::array();
  for (const filecoin::Circuit& circuit : circuits) {
    std::fflush(stdout);
    const auto [finding, duration_ns] = run_trial(circuit, options);
    findings.push_back(finding);
    list.push(to_json(finding).set("proof_s", duration_ns == 0 ? Json() : seconds(duration_ns)));
    if (!globals.json) print_finding(finding);
  }
  return conclude(findings, globals, Json::object({{"setting", setting}, {"findings", list}}));
}

Exit run_doctor(const Arguments& args, const Globals& globals) {
  if (args.prove ? !args.programs.empty() : !args.gateway.empty() || !args.types.empty()) {
    throw Error(Code::bad_argument,
                "--gateway and --type go with --prove, and --program goes without it.");
  }
  if (args.prove) return prove_each_type(args, globals);
  const std::vector<Finding> findings = check_all(args, globals);
  Json list = Json::array();
  for (const Finding& finding : findings) {
    list.push(to_json(finding));
    if (!globals.json) print_finding(finding);
  }
  return conclude(findings, globals, Json::object({{"findings", list}}));
}

}  // namespace

Command doctor_command() {
  auto args = std::make_shared<Arguments>();
  return {
      .name = "doctor",
      .summary = "Check this machine, and print the commands that fix it",
      .description =
          "Checks the driver, the code for each card, the PCIe links, huge pages, the memlock "
          "limit, io_uring, memory and cgroup limits, the socket, the agent and the parameter "
          "files. It changes nothing. Run it as the user that seals. Exits with 1 on a "
          "problem, 0 on warnings alone. With --prove, it has the agent prove made-up sectors "
          "instead, as bulk work, and verifies each proof against the node's own .vk file.",
      .options = {node_params_folder_option(&args->params_dir),
                  {"--sector-size", "SIZE",
                   "List this size's missing parameters, or prove only this size (default: each "
                   "size that has some)",
                   &args->sector_size},
                  {"--program", "FILE", "Check only whether these built programs hold Sealant",
                   &args->programs},
                  {"--prove", "", "Prove, verify and time each type whose parameter file is here",
                   &args->prove},
                  {"--gateway", "ADDRESS",
                   "Prove through the gateway at this Cuzk.Address, and only PoRep and SnapDeals",
                   &args->gateway},
                  {"--type",
                   "TYPE",
                   "Prove only these. Through a gateway, a made-up PoSt competes with real ones",
                   &args->types,
                   false,
                   {"porep", "snap", "window", "winning"}}},
      .examples = {"sealant doctor", "sealant doctor --prove",
                   "sealant doctor --sector-size 64GiB --json",
                   "sealant doctor --program lotus-worker"},
      .run = [args](const Globals& globals) { return run_doctor(*args, globals); }};
}

}  // namespace sealant::cli
