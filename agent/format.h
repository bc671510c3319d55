// std::format, with its machinery compiled once instead of in every file.
#pragma once

#include <format>
#include <string>
#include <string_view>

namespace sealant::agent {

std::string format_arguments(std::string_view pattern, std::format_args arguments);

template <class... Values>
std::string text(std::format_string<const Values&...> pattern, const Values&... values) {
  return format_arguments(pattern.get(), std::make_format_args(values...));
}

}  // namespace sealant::agent
