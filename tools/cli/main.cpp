#include <algorithm>
#include <cstdio>
#include <new>

#include "io/base/system.h"
#include "tools/cli/commands.h"
#include "tools/cli/interrupt.h"
#include "tools/cli/output.h"
#include "tools/cli/parser.h"

namespace sealant::cli {
namespace {

Exit run(const std::vector<std::string>& arguments) {
  Globals globals;
  // Known before parsing, so that a mistake in the call is reported as JSON too.
  globals.json = std::ranges::find(arguments, "--json") != arguments.end();
  const auto fail = [&](const Error& error) {
    if (!interrupted()) print_error(error, globals);
    return exit_code(error.code());
  };
  try {
    const Command root = root_command();
    const Command* command = parse(root, arguments, globals);
    const Exit exit = command != nullptr ? command->run(globals) : Exit::yes;
    if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0) {
      throw system_error("Cannot write to standard output");
    }
    return exit;
  } catch (const Error& error) {
    return fail(error);
  } catch (const std::bad_alloc&) {
    return fail({Code::out_of_memory, "This process has run out of memory."});
  } catch (const std::exception& error) {
    return fail({Code::internal, error.what()});
  }
}

}  // namespace
}  // namespace sealant::cli

int main(int argc, char** argv) {
  const sealant::cli::Exit exit = sealant::cli::run({argv + std::min(argc, 1), argv + argc});
  sealant::cli::deliver_interrupt();
  return static_cast<int>(exit);
}
