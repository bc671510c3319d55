// `.params` and `.vk` files. The checker must refuse whatever the loader does.
#include "fuzz.h"
#include "prover/platform.h"
#include "prover/srs.h"

void sealant::test::fuzz(std::string_view input) {
  static const auto platform = prover::make_cpu_platform();
  const Fd file = file_of(input);
  const bool key = accepts([&] { prover::load_verifying_key(file.get(), "file"); });
  const bool loads = accepts([&] {
    const auto srs = prover::load_srs(file.get(), "file", *platform);
    require(srs->sizes.bytes() < input.size(), "an SRS is no larger than its file");
  });
  const bool checks = accepts([&] { prover::check_srs_points(file.get(), "file"); });
  require(checks == (key && loads), "the checker agrees with the loaders");
}
