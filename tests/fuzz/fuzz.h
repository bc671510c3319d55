// What the libFuzzer targets share. Each defines `fuzz`. A parser may refuse its input with a
// sealant::Error; any other exception, a sanitizer's report or a failed `require` is a finding.
#pragma once

#include <string_view>

#include "io/base/error.h"
#include "io/base/system.h"

namespace sealant::test {

void fuzz(std::string_view input);

void require(bool condition, const char* what);

/// A file in memory with these contents.
Fd file_of(std::string_view contents);

/// A refusal must not blame us, and must have a message that is safe to print.
void check_refusal(const Error& error);

/// Whether `parse` took its input.
template <class Parse>
bool accepts(Parse parse) {
  try {
    parse();
    return true;
  } catch (const Error& error) {
    check_refusal(error);
    return false;
  }
}

}  // namespace sealant::test
