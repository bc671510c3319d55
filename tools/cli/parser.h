// From arguments to a command.
#pragma once

#include <string>
#include <vector>

#include "tools/cli/command.h"

namespace sealant::cli {

/// Fills `globals` and the targets of the options, and returns the command to run. Null if it has
/// answered --help or --version. Throws bad_argument.
const Command* parse(const Command& root, std::vector<std::string> arguments, Globals& globals);

}  // namespace sealant::cli
