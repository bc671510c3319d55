#include <CLI/CLI.hpp>

#include "agent/config/settings.h"
#include "agent/format.h"
#include "io/base/error.h"
#include "io/base/version/version.h"

namespace sealant::agent {
namespace {

constexpr const char* kFooter =
    R"(Each setting is also a TOML key (pool_size) and a variable (SEALANT_POOL_SIZE).
Flags go before variables, and variables before the file.

Examples:
  sealantd --backend cpu --runtime-dir /tmp/demo
  sealantd --preload winning-32g,window-32g --huge-pages require
  sealantd --config /etc/sealant/sealantd.toml --check-config)";

[[noreturn]] void refuse_unknown(const std::string& argument) {
  Words flags = {"--check-config", "--help", "--version"};
  for (const Setting& setting : settings()) flags.push_back(setting.flag());
  throw Error(Code::bad_argument, text("unknown argument \"{}\". Did you mean {}?", argument,
                                       nearest(argument.substr(0, argument.find('=')), flags)));
}

}  // namespace

CommandLine parse_command_line(int argc, const char* const* argv) {
  CommandLine line;
  bool wants_version = false;
  CLI::App app("The Sealant agent: makes Filecoin's Groth16 proofs on the GPU.", "sealantd");
  app.footer(kFooter)->allow_extras();
  app.add_flag("--version", wants_version, "Print the version, the commit and the GPU code");
  app.add_flag("--check-config", line.check_config,
               "Check all that a start needs, print the settings, and exit");
  for (const Setting& setting : settings()) {
    app.add_option(setting.flag())
        ->description(setting.help)
        ->type_name(setting.form.placeholder)
        ->take_all();
  }
  try {
    app.parse(argc, argv);
  } catch (const CLI::CallForHelp&) {
    line.answer = app.help();
    return line;
  } catch (const CLI::ParseError& error) {
    throw Error(Code::bad_argument, text("{}. See sealantd --help", error.what()));
  }
  if (!app.remaining().empty()) refuse_unknown(app.remaining().front());
  if (wants_version) line.answer = "sealantd " + version::line() + "\n";

  for (const Setting& setting : settings()) {
    const Words& words = app.get_option(setting.flag())->results();
    if (!words.empty())
      line.settings[setting.key] = setting.form.list ? words : Words{words.back()};
  }
  return line;
}

}  // namespace sealant::agent
