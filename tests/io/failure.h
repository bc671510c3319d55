#pragma once

#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <functional>
#include <string>

#include "io/base/error.h"

namespace sealant::test {

/// Checks that `action` throws an Error of `code` whose message has `words` in it.
inline void check_fails(Code code, const std::string& words, const std::function<void()>& action) {
  try {
    action();
    FAIL_CHECK("no error, where one with \"" << words << "\" was expected");
  } catch (const Error& error) {
    CHECK_THAT(error.what(), Catch::Matchers::ContainsSubstring(words));
    CHECK(error.code() == code);
  }
}

}  // namespace sealant::test
