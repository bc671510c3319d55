// Parameter files by their circuits' names, such as porep-32g, for commands that read them here.
#pragma once

#include <string>

#include "prover/filecoin/facts.h"
#include "tools/cli/command.h"

namespace sealant::cli {

/// --params-dir, for params_folder().
Option params_folder_option(std::string* given);

/// `given` unless it is empty, else SEALANT_PARAMS_DIR, else Filecoin's folder.
std::string params_folder(const std::string& given);

/// For commands that check this node's files: where nothing names a folder, the running agent's.
/// A verifier must not take its key from there, as the agent's folder may hold test parameters.
Option node_params_folder_option(std::string* given);
std::string node_params_folder(const std::string& given, const Globals& globals);

enum class Need : std::uint8_t { parameters, key };

/// `name` itself, unless it is no file and names a circuit. For a key, the circuit's .vk file comes
/// before its .params file. Throws not_found for a circuit whose file is missing.
std::string locate_params(const std::string& name, const std::string& given_folder, Need need);
std::string locate_circuit(const filecoin::Circuit& circuit, const std::string& given_folder,
                           Need need);

}  // namespace sealant::cli
