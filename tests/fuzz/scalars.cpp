// Files for `sealant gen --scalars`. The parameters made from one must load.
#include "fuzz.h"
#include "prover/platform.h"
#include "prover/setup/scalar_file.h"
#include "prover/setup/setup.h"

void sealant::test::fuzz(std::string_view input) {
  static const auto platform = prover::make_cpu_platform();
  const Fd file = file_of(input);
  const Fd params = file_of("");
  const bool made = accepts([&] {
    write_params(prover::setup::ScalarFile(file.get(), "file"), *platform, params.get(), "params");
  });
  require(!made || accepts([&] { prover::load_srs(params.get(), "params", *platform); }),
          "parameters that were made can be loaded");
}
