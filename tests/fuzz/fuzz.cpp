#include "fuzz.h"

#include <sys/mman.h>
#include <unistd.h>

#include <cstdint>
#include <cstdio>
#include <cstdlib>

#include "io/base/text.h"

namespace sealant::test {

void require(bool condition, const char* what) {
  if (condition) return;
  std::fprintf(stderr, "does not hold: %s\n", what);
  std::abort();
}

Fd file_of(std::string_view contents) {
  Fd fd(memfd_create("input", 0));
  require(write(fd.get(), contents.data(), contents.size()) == std::ssize(contents),
          "the input fits a file");
  return fd;
}

void check_refusal(const Error& error) {
  require(error.code() != Code::internal, "bad input is no internal error");
  require(*error.what() != '\0' && printable(error.what()) == error.what(),
          "a message is one short, printable line");
}

}  // namespace sealant::test

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  sealant::test::fuzz({reinterpret_cast<const char*>(data), size});
  return 0;
}
