// The largest input, against the memory that the agent sets aside for it.
#include <malloc.h>

#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <fstream>

#include "io/base/units.h"
#include "io/host.h"
#include "prover/filecoin/generator.h"
#include "tests/filecoin/repeated_porep.h"

using namespace sealant;
using namespace sealant::filecoin;

namespace {

io::ResidentMemory memory_in_use() {
  malloc_trim(0);
  const io::ResidentMemory memory = io::resident_memory();
  REQUIRE(memory.bytes > 0);
  return memory;
}

}  // namespace

TEST_CASE("a non-interactive PoRep of 126 partitions is read in the memory that is set aside") {
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
  SKIP("a sanitizer adds memory of its own");
#endif
  VanillaInput input = test::repeated_porep();
  // In Lotus's wrapper, and bare.
  std::vector<std::string> texts = {to_vanilla_file(input)};
  texts.emplace_back(reinterpret_cast<const char*>(input.proofs.data()), input.proofs.size());
  CHECK(texts[0].size() > 640'000'000);

  for (std::string& text : texts) {
    const std::size_t size = text.size();
    text.resize(size + kVanillaPadding);
    const auto bytes = std::as_bytes(std::span(text)).first(size);
    const std::uint64_t before = memory_in_use().bytes;
    REQUIRE(std::ofstream("/proc/self/clear_refs") << 5 << std::flush);  // Resets the peak.

    const Generator generator(input.statement, bytes, {}, test::repeated_challenges);
    CHECK(generator.partitions() == 126);
    CHECK(size + memory_in_use().peak_bytes - before <= reading_bytes(Kind::porep, size));
    CHECK(memory_in_use().bytes - before <= generator.memory_bytes());
  }
  CHECK_THROWS_WITH(Generator::of(input.statement, std::move(input.proofs)),
                    Catch::Matchers::ContainsSubstring("challenge 0, the data's path is for node"));
}
