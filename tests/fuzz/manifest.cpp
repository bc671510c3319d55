// `parameters.json`. Each digest of an accepted one is in the form that files are compared in.
#include "fuzz.h"
#include "io/digest.h"

void sealant::test::fuzz(std::string_view input) {
  const Fd file = file_of(input);
  io::Manifest manifest;
  accepts([&] { manifest = read_manifest(io::File(file.get(), "file")); });
  for (const auto& [name, digest] : manifest) {
    require(digest.size() == 32 && digest.find_first_not_of("0123456789abcdef") == digest.npos,
            "a digest is 32 lower-case hex digits");
  }
}
