// The one table from which flags, variables, TOML keys and `--check-config` all come.
#pragma once

#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "agent/config/config.h"

namespace sealant::agent {

using Words = std::vector<std::string>;

struct Setting {
  /// How a member of Config is read from words and written back.
  struct Form {
    std::string placeholder;
    bool list = false;
    /// Gets exactly one word unless `list`. Throws bad_argument.
    std::function<void(Config&, const Words&)> read;
    std::function<Words(const Config&)> write;
  };
  enum class Change : std::uint8_t { on_restart, on_reload };

  std::string key;
  Form form;
  Change change;
  std::string help;

  [[nodiscard]] std::string flag() const;
  [[nodiscard]] std::string variable() const;
};

std::span<const Setting> settings();

/// The choice that the fewest edits make of `word`.
std::string nearest(std::string_view word, const Words& choices);
std::string joined(const Words& words, std::string_view separator);

/// One key of a TOML file. Numbers and booleans come as their text.
struct FileEntry {
  std::string key;
  Words words;
  unsigned line = 0;
};

/// Throws bad_argument, naming the line.
std::vector<FileEntry> read_toml(const std::string& path);

}  // namespace sealant::agent
