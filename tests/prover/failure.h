// The error that a call throws, as text for assertions.
#pragma once

#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <string>

#include "io/base/error.h"

namespace sealant::test {

/// "code: message", or "no error".
template <class Call>
std::string error_of(Call call) {
  try {
    call();
  } catch (const Error& error) {
    return std::string(name(error.code())) + ": " + error.what();
  }
  return "no error";
}

}  // namespace sealant::test

/// The expression throws an Error with this code, and `text` in its message.
#define CHECK_FAILS(expression, code, text)                        \
  CHECK_THAT(sealant::test::error_of([&] { (void)(expression); }), \
             Catch::Matchers::StartsWith(#code ": ") && Catch::Matchers::ContainsSubstring(text))
