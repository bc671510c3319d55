// `sealant filecoin`. Filecoin's circuits are Rust crates, so another program does the work.
#include <unistd.h>

#include <algorithm>
#include <memory>

#include "tools/cli/child.h"
#include "tools/cli/commands.h"
#include "tools/cli/output.h"

namespace sealant::cli {
namespace {

[[noreturn]] void hand_over(std::vector<std::string> words, const Globals& globals) {
  const std::string program = "sealant-filecoin";
  if (globals.json && std::ranges::count(words, "--json") == 0)
    words.emplace(words.begin(), "--json");
  if (!globals.runtime_dir.empty())
    words.insert(words.begin(), {"--runtime-dir", globals.runtime_dir});
  words.insert(words.begin(), program);
  const std::vector<char*> arguments = exec_arguments(words);
  ::execv(sibling_path(program).c_str(), arguments.data());
  ::execvp(program.c_str(), arguments.data());
  throw Error(Code::not_found,
              program +
                  " is neither beside this program nor on PATH. In the "
                  "source folder, run `cargo install --path ipc/rust/sealant-filecoin`.");
}

}  // namespace

Command filecoin_command() {
  auto words = std::make_shared<std::vector<std::string>>();
  return {.name = "filecoin",
          .summary = "Prove Filecoin's own circuits",
          .description = "It runs the optional program sealant-filecoin with these arguments.",
          .examples = {"sealant filecoin --help"},
          .run = [words](const Globals& globals) -> Exit { hand_over(*words, globals); },
          .passthrough = words.get()};
}

}  // namespace sealant::cli
