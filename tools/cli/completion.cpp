// `sealant completion`. The scripts ask the program itself, so they never go out of date.
#include <algorithm>
#include <memory>

#include "tools/cli/commands.h"
#include "tools/cli/help.h"
#include "tools/cli/output.h"

namespace sealant::cli {
namespace {

// Where the program offers nothing, each shell offers file names.
constexpr const char* kBash = R"sh(_sealant() {
  local words
  words=$("${COMP_WORDS[0]/#\~/$HOME}" completion --after="${COMP_WORDS[*]:1:COMP_CWORD-1} ${2:0:1}" 2>/dev/null)
  mapfile -t COMPREPLY < <(compgen -W "$words" -- "$2")
}
complete -o default -F _sealant sealant)sh";

constexpr const char* kZsh = R"sh(#compdef sealant
_sealant() {
  local -a offers
  offers=(${(f)"$(${~words[1]} completion --after="${words[2,CURRENT-1]} ${PREFIX[1]}" 2>/dev/null)"})
  compadd -a offers || _files
}
if [[ $funcstack[1] == _sealant ]]; then _sealant; else compdef _sealant sealant; fi)sh";

constexpr const char* kFish = R"sh(function __sealant_offers
  set -l words (commandline -opc)
  set -l start (commandline -ct | string sub -l 1)
  $words[1] completion --after="$words[2..] $start" 2>/dev/null
  or __fish_complete_path (commandline -ct)
end
complete -c sealant -f -a '(__sealant_offers)')sh";

/// `line` is the words typed after "sealant", a space, and the start of the next word.
std::vector<std::string> offers(const std::string& line) {
  const Command root = root_command();
  const Command* command = &root;
  std::string last;
  std::size_t at = 0;
  for (std::size_t end = 0; (end = line.find(' ', at)) != std::string::npos; at = end + 1) {
    last = line.substr(at, end - at);
    const auto child = std::ranges::find(command->subcommands, last, &Command::name);
    if (child != command->subcommands.end()) command = &*child;
  }
  Globals unused;
  std::vector<Option> options = global_options(unused);
  options.insert(options.end(), command->options.begin(), command->options.end());
  const bool wants_flag = line.substr(at).starts_with('-');
  std::vector<std::string> words;
  for (const Option& option : options) {
    const std::vector<std::string> names = flags(option);
    if (!option.value_name.empty() && std::ranges::count(names, last) > 0) return option.choices;
    if (wants_flag && !names.empty()) words.push_back(names.back());
    if (!wants_flag && names.empty()) words = option.choices;
  }
  if (wants_flag) {
    words.emplace_back("--help");
  } else {
    for (const Command& child : command->subcommands) words.push_back(child.name);
  }
  return words;
}

struct Arguments {
  std::string shell;
  std::string after;
};

Exit complete(const Arguments& args) {
  if (!args.shell.empty()) {
    print(args.shell == "bash" ? kBash : args.shell == "zsh" ? kZsh : kFish);
    return Exit::yes;
  }
  if (args.after.empty()) throw Error(Code::bad_argument, "Name a shell: bash, zsh or fish.");
  const std::vector<std::string> words = offers(args.after);
  for (const std::string& word : words) print(word);
  return words.empty() ? Exit::no : Exit::yes;
}

}  // namespace

Command completion_command() {
  auto args = std::make_shared<Arguments>();
  return {.name = "completion",
          .summary = "Print a shell's completion script",
          .options = {{"shell", "SHELL", "The shell", &args->shell, false, {"bash", "zsh", "fish"}},
                      {"--after", "WORDS", "List what may follow these words; the scripts use it",
                       &args->after}},
          .examples = {"source <(sealant completion bash)"},
          .run = [args](const Globals&) { return complete(*args); }};
}

}  // namespace sealant::cli
