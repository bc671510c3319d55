// The only file that sees CLI11.
#include "tools/cli/parser.h"

#define CLI11_DISABLE_EXTRA_VALIDATORS 1
#include <strings.h>

#include <CLI/CLI.hpp>
#include <charconv>

#include "io/base/version/version.h"
#include "tools/cli/help.h"
#include "tools/cli/output.h"

namespace sealant::cli {
namespace {

Error bad_value(const Option& option, const std::string& text, const std::string& wanted) {
  return {Code::bad_argument,
          title(option) + " takes " + wanted + ", not \"" + printable(text, 80) + "\"."};
}

void assign(const Option& option, const std::string& text, std::string& target) {
  target = text;
  if (option.choices.empty()) return;
  for (const std::string& choice : option.choices) {
    if (::strcasecmp(choice.c_str(), text.c_str()) != 0) continue;
    target = choice;
    return;
  }
  throw bad_value(option, text, "one of " + join(option.choices, ", "));
}

/// Decimal only: CLI11 would read 010 as eight.
template <class Number>
void assign(const Option& option, const std::string& text, Number& target) {
  const std::string digits = CLI::detail::trim_copy(text);
  const char* end = digits.data() + digits.size();
  const auto [stop, error] = std::from_chars(digits.data(), end, target);
  if (error == std::errc() && stop == end && std::isfinite(static_cast<double>(target))) return;
  if constexpr (std::is_integral_v<Number>) {
    throw bad_value(
        option, text,
        "a whole number from 0 to " + std::to_string(std::numeric_limits<Number>::max()));
  }
  throw bad_value(option, text, "a number such as 2.5");
}

CLI::Option* declare(CLI::App& app, const Option& option, bool* flag) {
  return app.add_flag_callback(option.names, [flag] { *flag = true; });
}

CLI::Option* declare(CLI::App& app, const Option& option, std::vector<std::string>* list) {
  const auto take = [&option, list](const CLI::results_t& values) {
    list->clear();
    for (const std::string& value : values) assign(option, value, list->emplace_back());
    return true;
  };
  return app.add_option(option.names, CLI::callback_t(take))->expected(1, -1)->allow_extra_args();
}

template <class Value>
CLI::Option* declare(CLI::App& app, const Option& option, Value* target) {
  const auto take = [&option, target](const CLI::results_t& values) {
    assign(option, values.back(), *target);
    return true;
  };
  return app.add_option(option.names, CLI::callback_t(take));
}

void declare(CLI::App& app, const std::vector<Option>& options) {
  for (const Option& option : options) {
    std::visit([&](auto* target) { declare(app, option, target)->required(option.required); },
               option.target);
  }
}

void declare(CLI::App& app, const Command& command, const std::vector<Option>& global_options) {
  declare(app, command.options);
  declare(app, global_options);
  app.require_subcommand(0, 1);
  for (const Command& child : command.subcommands) {
    declare(*app.add_subcommand(child.name), child, global_options);
  }
}

const Command* find_child(const Command& parent, const std::string& name) {
  const auto found = std::ranges::find(parent.subcommands, name, &Command::name);
  return found == parent.subcommands.end() ? nullptr : &*found;
}

/// CLI11 would only call the word unexpected.
void check_command_name(const Command& root, const std::vector<std::string>& arguments) {
  if (arguments.empty() || arguments[0].starts_with('-') || find_child(root, arguments[0])) return;
  throw Error(Code::bad_argument, "There is no command \"" + printable(arguments[0], 80) +
                                      "\". `sealant --help` lists them.");
}

/// The innermost command that the arguments name.
Page named_page(const CLI::App& app, Page page) {
  if (app.get_subcommands().empty()) return page;
  const CLI::App& child = *app.get_subcommands().front();
  return named_page(
      child, {page.path + " " + child.get_name(), find_child(*page.command, child.get_name())});
}

}  // namespace

const Command* parse(const Command& root, std::vector<std::string> arguments, Globals& globals) {
  const std::vector<Option> options = global_options(globals);
  CLI::App app("", root.name);
  app.set_version_flag("-V,--version", "");
  declare(app, root, options);
  check_command_name(root, arguments);
  std::ranges::reverse(arguments);
  const auto page = [&] { return named_page(app, {root.name, &root}); };
  try {
    app.parse(arguments);
  } catch (const CLI::CallForHelp&) {
    // From a new tree: in this one, arguments may have replaced the defaults.
    print(help_text(page().path));
    return nullptr;
  } catch (const CLI::CallForVersion&) {
    print(root.name + " " + version::line());
    return nullptr;
  } catch (const CLI::ParseError& error) {
    throw Error(Code::bad_argument,
                printable(error.what()) + ". See `" + page().path + " --help`.");
  }
  if (page().command->run) return page().command;
  std::fprintf(stderr, "%s\n\n", help_text(page().path).c_str());
  throw Error(Code::bad_argument, "Name one of these commands.");
}

}  // namespace sealant::cli
