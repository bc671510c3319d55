#include "tools/doctor/program.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <optional>
#include <sstream>

#include "io/base/system.h"
#include "io/base/text.h"
#include "io/base/units.h"
#include "io/file.h"

namespace sealant::doctor {
namespace {

/// A bare name is the program that a shell would run, unless this folder has a file of that name.
std::string find_program(const std::string& name) {
  const char* variable = std::getenv("PATH");
  std::error_code ignored;
  if (variable == nullptr || name.find('/') != std::string::npos ||
      std::filesystem::is_regular_file(name, ignored)) {
    return name;
  }
  std::istringstream folders(variable);
  for (std::string folder; std::getline(folders, folder, ':');) {
    std::string path = folder + "/" + name;
    if (::access(path.c_str(), X_OK) == 0) return path;
  }
  return name;
}

/// The version in the marker "SEALANT-LINKED:<crate>:<version>;".
std::optional<std::string> linked_version(std::string_view bytes, const std::string& crate) {
  constexpr std::size_t kLongestVersion = 32;
  const std::string start = "SEALANT-LINKED:" + crate + ":";
  for (std::size_t at = bytes.find(start); at != std::string_view::npos;
       at = bytes.find(start, at + 1)) {
    const std::string_view rest = bytes.substr(at + start.size(), kLongestVersion);
    const std::size_t end = rest.find_first_not_of("0123456789abcdefghijklmnopqrstuvwxyz.+-");
    if (end != 0 && end != std::string_view::npos && rest[end] == ';') {
      return std::string(rest.substr(0, end));
    }
  }
  return std::nullopt;
}

/// As many of these bytes as the file has.
std::string read_part(const io::File& file, std::uint64_t offset, std::uint64_t most) {
  std::string bytes(std::min(most, file.size() - offset), '\0');
  file.read(offset, std::as_writable_bytes(std::span(bytes)));
  return bytes;
}

std::optional<std::string> linked_version(const io::File& file, const std::string& crate) {
  constexpr std::uint64_t kOverlap = 128;  // More than a marker.
  for (std::uint64_t offset = 0; offset < file.size(); offset += kMiB) {
    if (auto version = linked_version(read_part(file, offset, kMiB + kOverlap), crate)) {
      return version;
    }
  }
  return std::nullopt;
}

}  // namespace

Finding check_program(const std::string& name) {
  const std::string path = find_program(name);
  const std::string shown = printable(path);
  const io::File file(open_file(path, O_RDONLY | O_NONBLOCK).get(), shown);

  if (const auto version = linked_version(file, "proofs-api")) {
    return {"program", Level::ok,
            shown + " holds Sealant, in place of filecoin-proofs-api " + *version};
  }
  if (const auto version = linked_version(file, "supraseal-c2")) {
    return {"program", Level::ok,
            shown + " holds Sealant in place of supraseal-c2 " + *version +
                " only, so it still synthesises its own witnesses"};
  }
  if (read_part(file, 0, 2) == "#!") {
    return {"program", Level::problem, shown + " is a script, which holds no prover",
            "# name the program that it starts"};
  }
  return {"program", Level::problem, shown + " has no marker of Sealant's crates",
          "sealant-patch CHECKOUT  # then build as it says: a plain make takes a prebuilt library"};
}

}  // namespace sealant::doctor
