// Our witnesses against the digests of bellperson's.
#include <algorithm>
#include <catch2/catch_test_macros.hpp>
#include <fstream>
#include <map>
#include <optional>
#include <sstream>
#include <string>

#include "prover/filecoin/testing/digest.h"
#include "prover/filecoin/testing/fabricate.h"
#include "prover/filecoin/testing/private_witness.h"

using namespace sealant;
using namespace sealant::filecoin;

namespace {

/// Returns how many partitions it compared.
std::size_t compare_with_bellperson(Kind wanted, const std::vector<std::string>& sizes) {
  const std::map<std::string, Variant> variants = {{"v1", Variant::v1},
                                                   {"interactive", Variant::current},
                                                   {"synthetic", Variant::synthetic},
                                                   {"non-interactive", Variant::non_interactive}};
  std::size_t compared = 0;
  std::optional<Generator> generator;
  std::ifstream file(SEALANT_DIGESTS);
  for (std::string line; std::getline(file, line);) {
    std::istringstream words(line);
    std::string kind;
    std::string size;
    std::string variant;
    std::uint64_t sectors = 0;
    std::uint32_t partition = 0;
    words >> kind >> size >> variant >> sectors >> partition;
    if (kind != name(wanted) || std::ranges::count(sizes, size) == 0) continue;

    const ProofType type = proof_type({wanted, &parse_sector_size(size)}, variants.at(variant));
    if (!generator || generator->type() != type) {
      VanillaInput input = fabricate(type, {.sectors = sectors}).encoded();
      generator = Generator::of(input.statement, std::move(input.proofs));
    }
    PrivateWitness memory(type.circuit);
    for (const auto& [vector, digest] : digests_of(memory.write(*generator, partition))) {
      std::string expected;
      words >> expected;
      CAPTURE(type.name(), partition, vector);
      CHECK(digest == expected);
    }
    ++compared;
  }
  return compared;
}

}  // namespace

TEST_CASE("Witnesses equal bellperson's: PoRep of each variant at 2 KiB") {
  CHECK(compare_with_bellperson(Kind::porep, {"2KiB"}) == 16);
}

TEST_CASE("Witnesses equal bellperson's: PoRep of each variant at 8 MiB") {
  CHECK(compare_with_bellperson(Kind::porep, {"8MiB"}) == 16);
}

TEST_CASE("Witnesses equal bellperson's: a PoRep partition of each large sector") {
  CHECK(compare_with_bellperson(Kind::porep, {"512MiB", "32GiB", "64GiB"}) == 3);
}

TEST_CASE("Witnesses equal bellperson's: SnapDeals") {
  CHECK(compare_with_bellperson(Kind::snap, {"2KiB", "8MiB", "512MiB", "32GiB", "64GiB"}) == 8);
}

// A partition of 32 or 64 GiB sectors takes 15 GB, so those are left to the benchmark.
TEST_CASE("Witnesses equal bellperson's: WindowPoSt, whole and short, of both versions", "[simd]") {
  CHECK(compare_with_bellperson(Kind::window, {"2KiB", "8MiB", "512MiB"}) == 12);
}

TEST_CASE("Witnesses equal bellperson's: WinningPoSt", "[simd]") {
  CHECK(compare_with_bellperson(Kind::winning, {"2KiB", "8MiB", "512MiB", "32GiB", "64GiB"}) == 5);
}
