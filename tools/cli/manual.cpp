// `sealant manual`: the man page and the Markdown reference, from the commands' declarations.
#include <memory>

#include "io/base/version/version.h"
#include "tools/cli/commands.h"
#include "tools/cli/help.h"
#include "tools/cli/output.h"

namespace sealant::cli {
namespace {

std::string roff(std::string_view text) {
  std::string out = "\\&";  // Keeps a leading full stop from being a request.
  for (const char c : text) {
    if (c == '`') continue;
    out += c == '\\' ? "\\e" : c == '-' ? "\\-" : c == '\'' ? "\\(aq" : std::string(1, c);
  }
  return out;
}

void print_man(const Command& root) {
  print(".TH SEALANT 1 \"\" \"Sealant " + std::string(version::number()) + "\"");
  print(".SH NAME\nsealant \\- " + root.summary + "\n.SH SYNOPSIS");
  for (const Page& page : pages(root)) {
    const Command& command = *page.command;
    const Description description = describe(page, &command == &root);
    if (&command != &root) print(".SH \"" + page.path + "\"\n" + roff(command.summary) + ".\n.PP");
    print("\\fB" + roff(description.usage) + "\\fR");
    if (!command.description.empty()) print(".PP\n" + roff(command.description));
    for (const Description::List& list : description.lists) {
      print(".SS " + list.heading);
      for (const auto& [name, text] : list.entries) {
        print(".TP\n\\fB" + roff(name) + "\\fR\n" + roff(text));
      }
    }
    if (command.examples.empty()) continue;
    print(".SS Examples\n.EX");
    for (const std::string& example : command.examples) print(roff(example));
    print(".EE");
  }
  print(".SH SEE ALSO\n.BR sealantd (8)");
}

void print_markdown(const Command& root) {
  print("# Command reference\n\n<!-- Written by `sealant manual --format markdown`. -->");
  for (const Page& page : pages(root)) {
    const Command& command = *page.command;
    const Description description = describe(page, &command == &root);
    print("\n## " + page.path + "\n\n" + command.summary + ".\n\n    " + description.usage);
    if (!command.description.empty()) print("\n" + command.description);
    for (const Description::List& list : description.lists) {
      print("\n| " + list.heading + " | |\n|---|---|");
      for (const auto& [name, text] : list.entries) print("| `" + name + "` | " + text + " |");
    }
    if (!command.examples.empty()) print("\n```sh\n" + join(command.examples, "\n") + "\n```");
  }
}

}  // namespace

Command manual_command() {
  auto format = std::make_shared<std::string>("man");
  return {.name = "manual",
          .summary = "Print the reference of every command",
          .options = {{"--format", "NAME", "The format", format.get(), false, {"man", "markdown"}}},
          .examples = {"sealant manual | man -l -"},
          .run = [format](const Globals&) {
            (*format == "man" ? print_man : print_markdown)(root_command());
            return Exit::yes;
          }};
}

}  // namespace sealant::cli
