#include "tools/cli/params_name.h"

#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <filesystem>
#include <format>

#include "io/base/error.h"
#include "io/base/text.h"
#include "ipc/defaults.h"
#include "ipc/runtime_dir.h"
#include "tools/cli/agent_link.h"

namespace sealant::cli {
namespace {

bool is_missing(const std::filesystem::path& path) {
  return ::access(path.c_str(), F_OK) != 0 && errno == ENOENT;
}

/// Empty if neither the option nor a variable names one.
std::string named_folder(const std::string& given) {
  if (!given.empty()) return given;
  for (const char* variable : {"SEALANT_PARAMS_DIR", ipc::kFilecoinParamsVariable}) {
    const char* value = std::getenv(variable);
    if (value != nullptr && *value != '\0') return value;
  }
  return {};
}

}  // namespace

Option params_folder_option(std::string* given) {
  return {"--params-dir", "DIR",
          "The parameter files (default: SEALANT_PARAMS_DIR, else Filecoin's folder)", given};
}

std::string params_folder(const std::string& given) {
  const std::string named = named_folder(given);
  return named.empty() ? ipc::kFilecoinParamsDir : named;
}

Option node_params_folder_option(std::string* given) {
  return {"--params-dir", "DIR",
          "The parameter files (default: SEALANT_PARAMS_DIR or FIL_PROOFS_PARAMETER_CACHE, else "
          "the running agent's folder, else Filecoin's)",
          given};
}

std::string node_params_folder(const std::string& given, const Globals& globals) {
  if (std::string named = named_folder(given); !named.empty()) return named;
  const auto agent = try_read_queue(ipc::find_runtime_dir(globals.runtime_dir));
  const bool lives = agent && agent->state <= queue::State::hung;
  // The agent's folder may lie in a container, or be closed to this user.
  return lives && ::access(agent->snapshot.params_dir.c_str(), R_OK | X_OK) == 0
             ? agent->snapshot.params_dir
             : ipc::kFilecoinParamsDir;
}

std::string locate_params(const std::string& name, const std::string& given_folder, Need need) {
  const auto circuit = filecoin::find_circuit(name);
  return circuit && is_missing(name) ? locate_circuit(*circuit, given_folder, need) : name;
}

std::string locate_circuit(const filecoin::Circuit& circuit, const std::string& given_folder,
                           Need need) {
  const std::filesystem::path folder = params_folder(given_folder);
  const std::filesystem::path params = folder / circuit.file_name();
  const auto key = std::filesystem::path(params).replace_extension(".vk");
  if (need == Need::key && !is_missing(key)) return key;
  if (!is_missing(params)) return params;
  throw Error(Code::not_found,
              std::format("{} has no {} ({}). Fetch it with `lotus fetch-params {}`, or name "
                          "another folder with --params-dir.",
                          printable(folder.string()), circuit.name(), circuit.file_name(),
                          circuit.size->name));
}

}  // namespace sealant::cli
