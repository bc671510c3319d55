#include "ipc/priority.h"

#include <cctype>
#include <string>

namespace sealant::ipc {
namespace {

std::string letters(std::string_view text) {
  std::string out;
  for (const unsigned char c : text) {
    if (c != '_' && c != '-' && std::isspace(c) == 0) out += static_cast<char>(std::tolower(c));
  }
  return out;
}

}  // namespace

std::optional<Priority> parse_priority(std::string_view text) {
  const std::string given = letters(text);
  if (given == "auto") return Priority::infer;
  for (std::size_t i = 0; i < kPriorityNames.size(); ++i) {
    if (given == letters(kPriorityNames[i])) return static_cast<Priority>(i);
  }
  return std::nullopt;
}

}  // namespace sealant::ipc
