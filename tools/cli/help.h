// The commands described: for --help, the manual and the shell's completion.
#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "tools/cli/command.h"

namespace sealant::cli {

struct Page {
  std::string path;  ///< "sealant params check"
  const Command* command;
};

/// `root` and all under it, each before its subcommands.
std::vector<Page> pages(const Command& root);

std::vector<Option> global_options(Globals& globals);

/// An option's names that start with a dash.
std::vector<std::string> flags(const Option& option);
/// Its last flag, or for a positional argument its value's name.
std::string title(const Option& option);

/// What every format says about one command.
struct Description {
  struct List {
    std::string heading;
    std::vector<std::pair<std::string, std::string>> entries;
  };

  std::string usage;
  std::vector<List> lists;
};

/// `with_globals` adds the options that every command takes.
Description describe(const Page& page, bool with_globals);

std::string help_text(const std::string& path);

std::string join(const std::vector<std::string>& parts, std::string_view separator);

}  // namespace sealant::cli
