// How a command of `sealant` is declared. CLI11 stays behind this header, in parser.cpp.
//
//   Command verify_command() {
//     auto args = std::make_shared<Arguments>();
//     return {.name = "verify",
//             .summary = "Check a proof",
//             .options = {{"--vk", "FILE", "The key", &args->vk, kRequired}},
//             .examples = {"sealant verify --vk key.vk --proof proof.hex --inputs inputs.txt"},
//             .run = [args](const Globals& globals) { return verify(*args, globals); }};
//   }
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <variant>
#include <vector>

namespace sealant::cli {

enum class Exit : std::uint8_t {
  yes = 0,
  no = 1,        ///< An invalid proof, a damaged file, no agent.
  unusable = 2,  ///< The call or its input cannot be used.
};

/// The options that every command takes, before or after its name.
struct Globals {
  std::string runtime_dir;  ///< Empty unless given: see ipc::find_runtime_dir.
  bool json = false;
};

inline constexpr bool kRequired = true;

struct Option {
  /// "--name", "-n,--name", or a bare word for a positional argument.
  std::string names;
  /// "FILE", "N"; empty for a flag. The shell completes FILE and DIR.
  std::string value_name;
  std::string help;
  /// What it holds beforehand is the default, and --help shows it unless it is zero or empty.
  std::variant<bool*, std::string*, std::vector<std::string>*, std::uint32_t*, std::uint64_t*,
               double*>
      target;
  bool required = false;
  /// The only values that a string may take, in either case.
  std::vector<std::string> choices;
};

struct Command {
  std::string name;
  std::string summary;      ///< One line, with no full stop.
  std::string description;  ///< More, for --help and the man page.
  std::vector<Option> options;
  std::vector<std::string> examples;
  /// A sealant::Error that leaves it is printed, and its code decides the exit code.
  std::function<Exit(const Globals&)> run;
  /// In place of `run`.
  std::vector<Command> subcommands;
};

}  // namespace sealant::cli
