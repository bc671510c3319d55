#pragma once

#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <functional>
#include <string>

#include "io/file_error.h"

namespace sealant::test {

/// Checks that `action` throws a FileError of `kind` whose message has `words` in it.
inline void check_fails(io::FileError::Kind kind, const std::string& words,
                        const std::function<void()>& action) {
  try {
    action();
    FAIL_CHECK("no error, where one with \"" << words << "\" was expected");
  } catch (const io::FileError& error) {
    CHECK_THAT(error.what(), Catch::Matchers::ContainsSubstring(words));
    CHECK(error.kind() == kind);
  }
}

}  // namespace sealant::test
