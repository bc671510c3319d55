#include "tools/cli/help.h"

#include <algorithm>
#include <sstream>

#include "tools/cli/commands.h"
#include "tools/cli/output.h"

namespace sealant::cli {
namespace {

constexpr std::size_t kColumns = 80;
constexpr std::size_t kTermColumns = 26;

void add_pages(const Page& page, std::vector<Page>& out) {
  out.push_back(page);
  for (const Command& child : page.command->subcommands) {
    add_pages({page.path + " " + child.name, &child}, out);
  }
}

std::string default_of(const Option& option) {
  return std::visit(
      []<class Value>(const Value* value) -> std::string {
        if constexpr (std::is_same_v<Value, std::string>) {
          return *value;
        } else if constexpr (std::is_same_v<Value, std::vector<std::string>>) {
          return join(*value, " ");
        } else {
          return std::is_same_v<Value, bool> || *value == Value{} ? "" : Json(*value).text();
        }
      },
      option.target);
}

bool positional(const Option& option) { return !option.names.starts_with('-'); }

std::string term(const Option& option) {
  const bool many = std::holds_alternative<std::vector<std::string>*>(option.target);
  if (positional(option)) return option.value_name + (many ? "..." : "");
  return join(flags(option), ", ") + (option.value_name.empty() ? "" : " " + option.value_name);
}

std::string explanation(const Option& option) {
  std::string text = option.help;
  if (!option.choices.empty()) text += ": " + join(option.choices, ", ");
  if (const std::string value = default_of(option); !value.empty()) {
    text += " (default: " + value + ")";
  }
  return text;
}

/// Goes on from `line`, and indents further lines as far.
std::string wrapped(std::string line, const std::string& text) {
  const std::size_t indent = line.size();
  std::string out;
  std::istringstream words(text);
  for (std::string word; words >> word;) {
    if (line.size() > indent && line.size() + 1 + word.size() > kColumns) {
      out += line + "\n";
      line.assign(indent, ' ');
    }
    line += (line.size() > indent ? " " : "") + word;
  }
  return out + line + "\n";
}

}  // namespace

std::string join(const std::vector<std::string>& parts, std::string_view separator) {
  std::string out;
  for (const std::string& part : parts) {
    if (&part != parts.data()) out += separator;
    out += part;
  }
  return out;
}

std::vector<Page> pages(const Command& root) {
  std::vector<Page> out;
  add_pages({root.name, &root}, out);
  return out;
}

std::vector<Option> global_options(Globals& globals) {
  return {{"--runtime-dir", "DIR",
           "The agent's folder (default: SEALANT_RUNTIME_DIR, else /run/sealant, else "
           "/tmp/sealant-$UID)",
           &globals.runtime_dir},
          {"--json", "", "Report as JSON", &globals.json}};
}

std::vector<std::string> flags(const Option& option) {
  std::vector<std::string> out;
  std::istringstream names(option.names);
  for (std::string name; std::getline(names, name, ',');) {
    if (name.starts_with('-')) out.push_back(name);
  }
  return out;
}

std::string title(const Option& option) {
  return positional(option) ? option.value_name : flags(option).back();
}

Description describe(const Page& page, bool with_globals) {
  const Command& command = *page.command;
  Description out{page.path,
                  {{"Commands", {}}, {"Arguments", {}}, {"Options", {}}, {"Global options", {}}}};
  for (const Command& child : command.subcommands) {
    out.lists[0].entries.emplace_back(child.name, child.summary);
  }
  std::string arguments = command.subcommands.empty() ? "" : " COMMAND";
  for (const Option& option : command.options) {
    out.lists[positional(option) ? 1 : 2].entries.emplace_back(term(option), explanation(option));
    if (positional(option)) {
      arguments += option.required ? " " + term(option) : " [" + term(option) + "]";
    } else if (option.required) {
      out.usage += " " + title(option) + " " + option.value_name;
    }
  }
  out.usage += " [OPTIONS]" + arguments;
  if (with_globals) {
    Globals unused;
    auto& entries = out.lists[3].entries;
    for (const Option& option : global_options(unused)) {
      entries.emplace_back(term(option), explanation(option));
    }
    entries.emplace_back("-h, --help", "Print this help");
    if (page.path == command.name) {
      entries.emplace_back("-V, --version", "Print the version, commit and GPU architectures");
    }
  }
  std::erase_if(out.lists, [](const Description::List& list) { return list.entries.empty(); });
  return out;
}

std::string help_text(const std::string& path) {
  const Command root = root_command();
  const std::vector<Page> all = pages(root);
  const Page& page = *std::ranges::find(all, path, &Page::path);
  const Description description = describe(page, true);
  std::string out =
      wrapped("", page.command->summary + ".") + "\n" + wrapped("Usage: ", description.usage);
  if (!page.command->description.empty()) out += "\n" + wrapped("", page.command->description);
  for (const Description::List& list : description.lists) {
    out += "\n" + styled(list.heading + ":", Style::bold) + "\n";
    for (const auto& [name, text] : list.entries) {
      std::string line = "  " + name;
      if (line.size() + 2 > kTermColumns) out += std::exchange(line, "") + "\n";
      line.resize(kTermColumns, ' ');
      out += wrapped(line, text);
    }
  }
  if (!page.command->examples.empty()) out += "\n" + styled("Examples:", Style::bold) + "\n";
  for (const std::string& example : page.command->examples) out += "  " + example + "\n";
  out.pop_back();
  return out;
}

}  // namespace sealant::cli
