// A job with nothing in front of it starts before all of its vanilla proofs are checked.
#include <catch2/generators/catch_generators.hpp>

#include "tests/agent/vanilla_fixture.h"

namespace sealant::test {

TEST_CASE("vanilla: a damaged PoSt that is alone names its sector, and fails no proof's check") {
  Agent agent({"--pool-size", "32MiB", "--winning-reserve", "16MiB"});
  VanillaFixture window(Kind::window, {.sector = 10, .sectors = 6});
  window.install(agent);
  // In the first partition, and in the last.
  const std::size_t place = GENERATE(1, 5);
  filecoin::MerklePath& path =
      std::get<filecoin::PostProofs>(window.made.proofs).sectors.at(place).paths.at(3);
  path.siblings.at(0) = path.leaf;
  try {
    prove_async(agent, window.job()).get();
    FAIL("it was proved");
  } catch (const Error& error) {
    CHECK(error.code() == Code::vanilla_invalid);
    CHECK(error.faulty_sectors() == std::vector<std::uint64_t>{10 + place});
    CHECK(has(error.what(), "the path of challenge 3 does not lead"));
  }
  const Snapshot status = agent.await_idle();
  CHECK(status.totals.failed_checks + status.totals.retries == 0);
  CHECK(status.totals.partitions <= place / 5);
}

}  // namespace sealant::test
