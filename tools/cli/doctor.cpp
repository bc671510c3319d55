// sealant doctor
#include <algorithm>
#include <array>
#include <cstdlib>
#include <memory>

#include "ipc/defaults.h"
#include "ipc/runtime_dir.h"
#include "tools/cli/commands.h"
#include "tools/cli/output.h"
#include "tools/doctor/diagnosis.h"

namespace sealant::cli {

namespace {

using doctor::Finding;
using doctor::Level;

std::string level_name(Level level) {
  return std::array{"ok", "warning", "problem"}[static_cast<std::size_t>(level)];
}

std::string default_params_dir() {
  for (const char* variable : {"SEALANT_PARAMS_DIR", ipc::kFilecoinParamsVariable}) {
    const char* value = std::getenv(variable);
    if (value != nullptr && *value != '\0') return value;
  }
  return ipc::kFilecoinParamsDir;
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

Exit run_doctor(const std::string& params_dir, const Globals& globals) {
  const std::vector<Finding> findings =
      doctor::diagnose(doctor::examine(ipc::find_runtime_dir(globals.runtime_dir),
                                       params_dir.empty() ? default_params_dir() : params_dir));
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
  auto params_dir = std::make_shared<std::string>();
  return {
      .name = "doctor",
      .summary = "Check this machine, and print the commands that fix it",
      .description =
          "Checks the driver, the code for each card, the PCIe links, huge pages, the memlock "
          "limit, "
          "io_uring, memory and cgroup limits, the socket and the parameter files. It changes "
          "nothing. Run it as the user that seals. Exits with 1 on a problem, 0 on warnings alone.",
      .options = {{"--params-dir", "DIR", "The parameter files (default: Filecoin's folder)",
                   params_dir.get()}},
      .examples = {"sealant doctor", "sealant doctor --params-dir /srv/params --json"},
      .run = [params_dir](const Globals& globals) { return run_doctor(*params_dir, globals); }};
}

}  // namespace sealant::cli
