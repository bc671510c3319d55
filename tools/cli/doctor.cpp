// sealant doctor
#include <algorithm>
#include <array>
#include <memory>

#include "ipc/runtime_dir.h"
#include "tools/cli/commands.h"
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
        padded(finding.check, 12) + finding.detail);
  if (!finding.fix.empty()) print(padded("", 21) + styled(finding.fix, Style::bold));
}

std::vector<Finding> check_all(const Arguments& args, const Globals& globals) {
  if (!args.programs.empty()) {
    std::vector<Finding> findings(args.programs.size());
    std::ranges::transform(args.programs, findings.begin(), doctor::check_program);
    return findings;
  }
  const auto* size =
      args.sector_size.empty() ? nullptr : &filecoin::parse_sector_size(args.sector_size);
  return doctor::diagnose(
      doctor::examine(ipc::find_runtime_dir(globals.runtime_dir), params_folder(args.params_dir)),
      size);
}

Exit run_doctor(const Arguments& args, const Globals& globals) {
  const std::vector<Finding> findings = check_all(args, globals);
  const auto problems = std::ranges::count(findings, Level::problem, &Finding::level);
  const auto warnings = std::ranges::count(findings, Level::warning, &Finding::level);
  if (globals.json) {
    Json list = Json::array();
    for (const Finding& finding : findings) {
      list.push(Json::object({{"check", finding.check},
                              {"level", level_name(finding.level)},
                              {"detail", finding.detail},
                              {"fix", finding.fix.empty() ? Json() : Json(finding.fix)}}));
    }
    print_json(Json::object({{"problems", problems}, {"warnings", warnings}, {"findings", list}}));
  } else {
    std::ranges::for_each(findings, print_finding);
    print("\nProblems: " + std::to_string(problems) + ". Warnings: " + std::to_string(warnings) +
          ".");
  }
  return problems == 0 ? Exit::yes : Exit::no;
}

}  // namespace

Command doctor_command() {
  auto args = std::make_shared<Arguments>();
  return {.name = "doctor",
          .summary = "Check this machine, and print the commands that fix it",
          .description =
              "Checks the driver, the code for each card, the PCIe links, huge pages, the memlock "
              "limit, io_uring, memory and cgroup limits, the socket, the agent and the parameter "
              "files. It changes nothing. Run it as the user that seals. Exits with 1 on a "
              "problem, 0 on warnings alone.",
          .options = {params_folder_option(&args->params_dir),
                      {"--sector-size", "SIZE",
                       "List this size's missing parameters (default: each size that has some)",
                       &args->sector_size},
                      {"--program", "FILE", "Check only whether these built programs hold Sealant",
                       &args->programs}},
          .examples = {"sealant doctor", "sealant doctor --sector-size 64GiB --json",
                       "sealant doctor --program lotus-worker"},
          .run = [args](const Globals& globals) { return run_doctor(*args, globals); }};
}

}  // namespace sealant::cli
