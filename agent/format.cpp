#include "agent/format.h"

namespace sealant::agent {

std::string format_arguments(std::string_view pattern, std::format_args arguments) {
  return std::vformat(pattern, arguments);
}

}  // namespace sealant::agent
