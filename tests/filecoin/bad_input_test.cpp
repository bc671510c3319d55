// Damaged and mismatched vanilla proofs are refused, with the place.
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <functional>
#include <nlohmann/json.hpp>
#include <numeric>
#include <random>

#include "inputs.h"
#include "prover/filecoin/vanilla/bincode.h"
#include "prover/filecoin/vanilla/challenges.h"
#include "prover/host_memory.h"

using namespace sealant;
using namespace sealant::filecoin;
using namespace sealant::test;
using Catch::Matchers::ContainsSubstring;

namespace {

Error refusal_of(const std::function<void()>& work) {
  try {
    work();
  } catch (const Error& error) {
    return error;
  }
  return {Code::internal, "It was accepted."};
}

/// Checks only what the first partition needs, and then writes the first two.
void start_and_write(VanillaInput input) {
  const std::size_t size = input.proofs.size();
  input.proofs.resize(size + kVanillaPadding);
  const Generator generator(input.statement, std::span(input.proofs).first(size), {},
                            porep_challenges, Scope::start);
  for (std::uint32_t k = 0; k < std::min(generator.partitions(), 2U); ++k) {
    witness::ExtentWriter counter({}, 1 << 20);
    generator.write(k, counter);
  }
}

Error check_refused(const VanillaInput& input, Code code, const std::string& text) {
  Error error = refusal_of([&] { generator_of(input); });
  const Error later = refusal_of([&] { start_and_write(input); });
  CHECK(std::string(later.what()) == error.what());
  CHECK((later.code() == error.code() && later.faulty_sectors() == error.faulty_sectors()));
  CHECK_THAT(error.what(), ContainsSubstring(text));
  CHECK(name(error.code()) == name(code));
  return error;
}

template <class Proofs>
Error check_damage(Fabricated sound, const std::string& text, const auto& damage) {
  damage(std::get<Proofs>(sound.proofs));
  return check_refused(sound.encoded(), Code::vanilla_invalid, text);
}

void change(Fr& value) { value = value + kOne; }

}  // namespace

TEST_CASE("A damaged PoRep names its sector, its challenge, and the path or label") {
  const Fabricated sound = fabricate(type_of("porep-2k", Variant::non_interactive), {.sector = 7});
  const auto check = [&](const std::string& text, const auto& damage) {
    check_damage<PorepProofs>(sound,
                              "PoRep of sector 7 of f01000: In partition 5, challenge 1, " + text,
                              [&](PorepProofs& proofs) { damage(proofs.partitions[5][1]); });
  };
  check("the data's path does not lead to comm_d", [](auto& c) { change(c.data.siblings[3]); });
  check("the data's path is for node", [](auto& c) { c.data.position ^= 1; });
  check("the replica's path does not lead to comm_r_last", [](auto& c) { change(c.replica.leaf); });
  check("the path of the node's column does not lead to comm_c",
        [](auto& c) { change(c.column.path.root); });
  check("the path of DRG parent 2's column does not lead",
        [](auto& c) { change(c.parents[2].path.siblings[0]); });
  check("the path of expander parent 7's column is for node",
        [](auto& c) { c.parents[13].path.position ^= 8; });
  check("expander parent 0's column does not hash to its leaf",
        [](auto& c) { change(c.parents[6].labels[1]); });
  check("the labeling proof of layer 2 differs",
        [](auto& c) { change(c.labelings[1].parents[36]); });
  check("the encoding proof differs", [](auto& c) { ++c.encoding.node; });
}

TEST_CASE("A PoRep is held against its public values") {
  const Fabricated sound = fabricate(type_of("porep-2k"));
  check_damage<PorepProofs>(sound, "is for node", [](auto& proofs) { ++proofs.seed[0]; });
  check_damage<PorepProofs>(sound, "do not hash to comm_r",
                            [](auto& proofs) { change(proofs.comm_r); });
  check_damage<PorepProofs>(sound, "The replica id does not follow",
                            [](auto& proofs) { ++proofs.ticket[0]; });

  VanillaInput input = sound.encoded();
  input.statement.sector = 2;
  check_refused(input, Code::vanilla_invalid, "sector 2 of f01000: The replica id does not follow");
  input.statement = {Kind::porep, sound.statement.registered_proof, prover_id_of(1001), 1};
  check_refused(input, Code::vanilla_invalid, "sector 1 of f01001: The replica id does not follow");
  input.statement.registered_proof = 8;
  check_refused(input, Code::vanilla_invalid, "but the job is for a StackedDrg32GiBV1_1");
  input.statement.registered_proof = 20;
  check_refused(input, Code::bad_argument, "the numbers 0 to 19");
}

TEST_CASE("Labels of another replica are refused, though all paths hold") {
  // In so short a sector, another replica id with the same challenges can be found.
  Fabricated forged = fabricate(type_of("porep-2k"));
  auto& proofs = std::get<PorepProofs>(forged.proofs);
  const ProofType type = type_of("porep-2k");
  const std::vector<std::uint64_t> challenges = porep_challenges(type, proofs);
  change(proofs.replica_id);
  while (porep_challenges(type, proofs) != challenges) change(proofs.replica_id);
  forged.statement.prover_id.reset();
  check_refused(forged.encoded(), Code::vanilla_invalid,
                "challenge 0, the label of layer 1 does not follow from its parents");
}

TEST_CASE("A damaged SnapDeals update names its place") {
  const Fabricated sound = fabricate(type_of("snap-8m"));
  const auto check = [&](const std::string& text, const auto& damage) {
    check_damage<SnapProofs>(sound, "In partition 2, challenge " + text,
                             [&](SnapProofs& proofs) { damage(proofs.partitions[2]); });
  };
  check("0, comm_c and the old replica's root", [](auto& p) { change(p.comm_c); });
  check("0, the apex leaves do not lead to comm_d_new",
        [](auto& p) { change(p.apex_leaves[100]); });
  check("4, the old replica's path does not lead",
        [](auto& p) { change(p.challenges[4].old_replica.leaf); });
  check("9, the new replica's path does not lead",
        [](auto& p) { change(p.challenges[9].new_replica.siblings[8]); });
  check("1, the data's path does not lead",
        [](auto& p) { change(p.challenges[1].data.siblings[0]); });
  check("3, the old replica's path is for node",
        [](auto& p) { std::swap(p.challenges[3], p.challenges[5]); });

  VanillaInput input = sound.encoded();
  std::swap(input.statement.comm_r_old, input.statement.comm_r_new);
  check_refused(input, Code::vanilla_invalid, "do not hash to comm_r_old");
  input.statement.comm_d_new.reset();
  check_refused(input, Code::bad_argument, "needs its comm_d_new");
  input = sound.encoded();
  input.proofs.resize(input.proofs.size() / 2);
  check_refused(input, Code::malformed_input, "and should have");
}

TEST_CASE("A WindowPoSt names every faulty sector") {
  const ProofType type = type_of("window-2k");
  const Fabricated sound = fabricate(type, {.sector = 100, .sectors = 30});
  const Error some = check_damage<PostProofs>(
      sound,
      "In sector 103, the path of challenge 9 does not lead to comm_r_last. Also faulty: 111, 129.",
      [](auto& proofs) {
        change(proofs.sectors[3].paths[9].leaf);
        change(proofs.sectors[11].comm_c);
        proofs.sectors[29].paths[0].position ^= 1;
      });
  CHECK(some.faulty_sectors() == std::vector<std::uint64_t>{103, 111, 129});

  VanillaInput input = sound.encoded();
  input.proofs[(2 * bincode_bytes(type.circuit)) + 8 + 31] = std::byte{0xff};
  CHECK(check_refused(input, Code::vanilla_invalid, "In sector 102, comm_r at byte")
            .faulty_sectors() == std::vector<std::uint64_t>{102});

  input = sound.encoded();
  input.statement.randomness = Bytes32{1};
  std::vector<std::uint64_t> all(30);
  std::iota(all.begin(), all.end(), 100);
  CHECK(check_refused(input, Code::vanilla_invalid, "119 and 10 more").faulty_sectors() == all);
  input.statement.randomness = Bytes32{};
  input.statement.randomness->back() = 0xff;
  check_refused(input, Code::bad_argument, "top two bits cleared");
}

TEST_CASE("The synthesis of a PoSt finds the damaged paths that only hashing shows", "[simd]") {
  const Fabricated window = fabricate(type_of("window-2k"), {.sectors = 4});
  CHECK_NOTHROW(start_and_write(window.encoded()));
  const std::size_t sector = GENERATE(0, 1, 3);
  const Error error = check_damage<PostProofs>(window, "challenge 9 does not lead", [&](auto& all) {
    change(all.sectors[sector].paths[9].siblings.back());
  });
  CHECK(error.faulty_sectors() == std::vector<std::uint64_t>{sector + 1});

  const Fabricated winning = fabricate(type_of("winning-2k"));
  CHECK_NOTHROW(start_and_write(winning.encoded()));
  const std::size_t path = std::array{0, 7, 0, 65}.at(sector);
  check_damage<PostProofs>(winning, "challenge " + std::to_string(path) + " does not lead",
                           [&](auto& all) { change(all.sectors[0].paths[path].leaf); });
}

// The FVM puts the sectors in a sorted map, and filecoin-proofs derives the inputs from that.
TEST_CASE("A WindowPoSt's sectors must be as the chain reads them") {
  const Fabricated sound = fabricate(type_of("window-2k"), {.sectors = 4});
  const auto check = [&](const std::vector<std::size_t>& numbers, const std::string& text) {
    const Error error = check_damage<PostProofs>(sound, text, [&](PostProofs& proofs) {
      const std::vector<SectorProof> all = std::exchange(proofs.sectors, {});
      for (const std::size_t number : numbers) proofs.sectors.push_back(all.at(number - 1));
    });
    CHECK(error.faulty_sectors().empty());
  };
  check({2, 1}, "Sector 1 comes after sector 2");
  check({1, 3, 2, 4}, "Sector 2 comes after sector 3");
  check({1, 1}, "Sector 1 is there more than once");
  check({1, 2, 1}, "Sector 1 is there more than once");

  Fabricated with_gaps = sound;
  auto& sectors = std::get<PostProofs>(with_gaps.proofs).sectors;
  sectors.erase(sectors.begin() + 1);
  CHECK(generator_of(with_gaps.encoded()).partitions() == 2);
}

TEST_CASE("A PoSt's randomness must be as the chain reads it") {
  const ProofType type = type_of(GENERATE("window-2k", "winning-2k"));
  Bytes32 randomness{};
  randomness.back() = 0x3f;
  CHECK(generator_of(fabricate(type, {.randomness = randomness}).encoded()).partitions() == 1);
  // An element of the field, so only the chain objects.
  randomness.back() = 0x40;
  const Error error = check_refused(fabricate(type, {.randomness = randomness}).encoded(),
                                    Code::vanilla_invalid, "The chain clears that byte's top two");
  CHECK(error.faulty_sectors().empty());
}

TEST_CASE("An old WindowPoSt's challenges depend on its partition") {
  VanillaInput input =
      fabricate(type_of("window-2k", Variant::v1), {.first_partition = 3}).encoded();
  CHECK(generator_of(input).partitions() == 1);
  input.statement.first_partition = 0;
  check_refused(input, Code::vanilla_invalid, "is for node");
}

TEST_CASE("Bincode of another type or size says what was expected") {
  VanillaInput input = fabricate(type_of("winning-32g")).encoded();
  const std::vector<std::byte> one = input.proofs;
  input.proofs.insert(input.proofs.end(), one.begin(), one.end());
  check_refused(input, Code::malformed_input, "Expected 164064 bytes of bincode for each sector");
  input = {{Kind::window, type_of("window-32g").registered, {}, {}, Bytes32{}}, one};
  check_refused(input, Code::malformed_input, "the number of challenges is 66 and should be 10");
  input.statement = {Kind::winning, type_of("winning-64g").registered, {}, {}, Bytes32{}};
  check_refused(input, Code::malformed_input, "the tag of a path's shape is 1 and should be 2");
}

TEST_CASE("JSON that is no commit phase 1 says what is wrong, and where") {
  const VanillaInput sound = fabricate(type_of("porep-2k")).encoded();
  const auto check = [&](const std::string& text, const std::string& cause,
                         Code code = Code::malformed_input) {
    check_refused({sound.statement, bytes_of_text(text)}, code, cause);
  };
  const auto edited = [](const std::string& text, const std::string& pointer,
                         const nlohmann::json& value) {
    nlohmann::json json = nlohmann::json::parse(text);
    json[nlohmann::json::json_pointer(pointer)] = value;
    return json.dump();
  };
  const std::string bare = text_of(sound.proofs);
  const std::string wrapped = to_vanilla_file(sound);
  const std::string first = "/vanilla_proofs/StackedDrg2KiBV1/0/0";

  check("", "is empty");
  check(bare.substr(0, bare.size() / 2), "is cut short");
  check(wrapped.substr(0, wrapped.size() / 2), "is cut short");
  check(bare + bare, "goes on after its end");
  check("<!DOCTYPE html>", "is not a JSON object");
  check("\xff\xfe{", "is not UTF-8");
  check("{}", "is no commit phase 1");
  check(edited(wrapped, "/Phase1Out", "n*t"), "Phase1Out is not base64");
  check(edited(wrapped, "/SectorSize", 8), "SectorSize is 8");
  check(edited(bare, "/registered_proof", "New\n"), R"("New\n" is unknown)");
  check(edited(bare, "/comm_r", nullptr), "lacks comm_r");
  check(edited(bare, "/seed/3", 256), "seed holds 256, which is no byte");
  check(edited(bare, "/ticket", "abc"), "ticket holds a value of the wrong type");
  check(edited(bare, first + "/labeling_proofs", nlohmann::json::array()),
        "challenge 0's labeling_proofs has 0 items, and should have 2");
  check(edited(bare, first + "/comm_d_proofs/data/Single/path/path/2/index", 2),
        "path[2].index should be below 2");
  check(edited(bare, "/comm_d/31", 255), "comm_d is not an element", Code::vanilla_invalid);
  check(R"({"seed": [1], )" + bare.substr(1), "seed has 1 bytes");
}

TEST_CASE("Deep nesting and excess size are refused") {
  const Statement statement{Kind::porep, type_of("porep-2k").registered};
  const std::string start = R"({"registered_proof": "StackedDrg2KiBV1_1", ")";
  const std::string nested = std::string(5'000'000, '[') + std::string(5'000'000, ']') + "}";
  for (const char* key : {"vanilla_proofs", "seed", "c1out", "other"}) {
    check_refused({statement, bytes_of_text(start + key + "\": " += nested)}, Code::malformed_input,
                  "commit phase 1");
  }
  // No page of it is ever touched.
  const prover::HostMemory large(kMaxVanillaBytes + 4096);
  const Error error =
      refusal_of([&] { Generator(statement, large.bytes().first(kMaxVanillaBytes + 1)); });
  CHECK(error.code() == Code::limit_exceeded);
}

TEST_CASE("Each bit of bincode counts, and so does its length") {
  const VanillaInput sound =
      fabricate(type_of(GENERATE("snap-2k", "window-2k", "winning-2k"))).encoded();
  std::mt19937_64 random(3);
  for (int round = 0; round < 200; ++round) {
    VanillaInput input = sound;
    const std::size_t at = random() % input.proofs.size();
    if (round % 4 == 0) {
      input.proofs.resize(at);
    } else {
      input.proofs[at] ^= std::byte(1U << (random() % 8));
    }
    CAPTURE(round, at);
    const Code code = refusal_of([&] { generator_of(input); }).code();
    CHECK((code == Code::malformed_input || code == Code::vanilla_invalid));
  }
}
