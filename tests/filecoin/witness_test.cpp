// The generator on real sectors' proofs, and what it promises the agent.
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <future>
#include <nlohmann/json.hpp>

#include "inputs.h"
#include "prover/filecoin/circuit_rows.h"
#include "prover/filecoin/plan.h"
#include "prover/filecoin/testing/digest.h"
#include "prover/filecoin/testing/private_witness.h"
#include "prover/prepared/bit_rows.h"
#include "prover/values.h"
#include "row_checker.h"
#include "tests/support/files.h"

using namespace sealant;
using namespace sealant::filecoin;
using namespace sealant::test;

namespace {

std::uint64_t rows_that_hold(const Generator& generator) {
  RowChecker checker(shape_of(generator.type().circuit).rows);
  generator.write(0, checker);
  return checker.rows_that_hold();
}

Digests first_digests(const Generator& generator) {
  return digests_of(PrivateWitness(generator.type().circuit).write(generator, 0));
}

}  // namespace

TEST_CASE("The public commit-phase-1 files give witnesses whose rows all hold") {
  // The numbers of rows are bellperson's.
  const auto [file, miner, sector, rows] = GENERATE(
      table<std::string, int, int, std::uint64_t>({{"c1-2KiB.json", 1001, 0, 2'687'961},
                                                   {"damocles-2KiB.json", 1002, 2, 2'687'961},
                                                   {"c1-8MiB.json", 1001, 0, 3'844'969}}));
  const std::vector<std::byte> wrapped = bytes_of_text(read_file(data_file("filecoin/" + file)));
  const VanillaInput input = read_vanilla_file(Kind::porep, wrapped);
  // As from a client that leaves the wrapper on, and names no sector.
  const Generator generator =
      generator_of({{Kind::porep, input.statement.registered_proof}, wrapped});
  CHECK(generator.miner() == miner);
  CHECK(generator.sector() == sector);
  CHECK(rows_that_hold(generator) == rows);
  CHECK(first_digests(generator_of(input)) == first_digests(generator));
}

TEST_CASE("Curio's WindowPoSt of a 32 GiB sector gives a witness whose rows all hold") {
  const Statement statement{.kind = Kind::window,
                            .registered_proof = type_of("window-32g").registered,
                            .randomness = Bytes32{}};
  const Generator generator = generator_of(
      {statement, bytes_of_text(read_file(data_file("filecoin/window-32GiB.vproof")))});
  CHECK(generator.sector() == 1);
  CHECK(rows_that_hold(generator) == 125'305'057);
}

TEST_CASE("Without the one in its bit rows, three in ten of PoRep's rows have a and b zero") {
  const Generator generator = generator_of(
      read_vanilla_file(Kind::porep, bytes_of_text(read_file(data_file("filecoin/c1-2KiB.json")))));
  const Circuit circuit = generator.type().circuit;
  const auto bit_rows = prover::prepared::find_bit_rows(rows_of(circuit), {});
  REQUIRE_FALSE(bit_rows.empty());

  PrivateWitness memory(circuit);
  const witness::View view = memory.write(generator, 0);
  const std::size_t rows = view.shape().rows;
  const auto a = prover::read_values(view, witness::Vector::a, 0, rows);
  const auto b = prover::read_values(view, witness::Vector::b, 0, rows);
  std::size_t zeros = 0;
  for (std::size_t row = 0; row < rows; ++row) {
    const bool is_bit_row = prover::bit_at(bit_rows, row);
    if (is_bit_row && a[row] + b[row] != kOne) FAIL("row " << row << " is no bit row");
    if (b[row] == kZero && a[row] == (is_bit_row ? kOne : kZero)) ++zeros;
  }
  CAPTURE(zeros, rows);
  CHECK(10 * zeros >= 3 * rows);
  CHECK(prover::prepared::find_bit_rows(rows_of(type_of("window-2k").circuit), {}).empty());
}

TEST_CASE("The row checker finds a row that does not hold") {
  const std::array<witness::Scalar, 2> factors = {witness::small_scalar(1),
                                                  witness::small_scalar(2)};
  RowChecker checker(2);
  for (const auto side : {witness::Vector::a, witness::Vector::b, witness::Vector::c})
    checker.append(side, 0, factors);
  CHECK(checker.rows_that_hold() == 1);
}

TEST_CASE("The table of facts has the counts of the 32 GiB circuits") {
  for (const Kind kind : kKinds) {
    CAPTURE(name(kind));
    CHECK(plan_of({kind, &parse_sector_size("32GiB")}).counts() == counts_at_32gib(kind));
  }
}

TEST_CASE("The table of facts has the published parameter files") {
  const auto published = nlohmann::json::parse(read_file(data_file("filecoin/parameters.json")));
  for (const Circuit& circuit : all_circuits()) {
    CAPTURE(circuit.name());
    CHECK(published.at(circuit.file_name()).at("digest").get<std::string>() == circuit.digest());
    CHECK(published.at(circuit.file_name()).at("sector_size") == circuit.size->bytes());
  }
}

TEST_CASE("A witness fits the extents that were announced for it") {
  const ProofType type = type_of(GENERATE("porep-2k", "snap-8m", "window-512m", "winning-64g"));
  const Generator generator = generator_of(fabricate(type, {.seed = 7}).encoded());
  const std::size_t extent_bytes = GENERATE(std::size_t{64} << 10, std::size_t{2} << 20);
  // A view refuses a witness with blocks missing.
  CHECK(digests_of(PrivateWitness(type.circuit, extent_bytes).write(generator, 0)) ==
        first_digests(generator));
}

TEST_CASE("Partitions that are written at once equal those written in turn") {
  const Generator generator = generator_of(fabricate(type_of("snap-8m")).encoded());
  const auto digests = [&](std::uint32_t k) {
    return digests_of(PrivateWitness(generator.type().circuit).write(generator, k));
  };
  std::vector<std::future<Digests>> at_once(generator.partitions());
  for (std::uint32_t k = 0; k < at_once.size(); ++k)
    at_once[k] = std::async(std::launch::async, digests, k);
  for (std::uint32_t k = 0; k < at_once.size(); ++k) CHECK(at_once[k].get() == digests(k));
}

TEST_CASE("A request to stop ends the synthesis") {
  class StoppingWriter : public witness::Writer {
   public:
    std::stop_source source;
    std::atomic<std::size_t> bytes = 0;

   private:
    void store(std::size_t more, const Fill& /*fill*/) override {
      bytes += more;
      if (bytes > std::size_t{100} << 20) source.request_stop();
    }
  };
  const Generator generator = generator_of(fabricate(type_of("window-32g")).encoded());
  StoppingWriter writer;
  try {
    generator.write(0, writer, writer.source.get_token());
    FAIL("It went on to the end.");
  } catch (const Error& error) {
    CHECK(error.code() == Code::cancelled);
  }
  CHECK(writer.bytes < std::size_t{1} << 30);
}

TEST_CASE("A commit phase 1 gives the same witness however it was saved") {
  const VanillaInput input = fabricate(type_of("porep-2k")).encoded();
  const std::string bare = text_of(input.proofs);
  // This type sorts the keys.
  nlohmann::json json = nlohmann::json::parse(bare);
  json["unknown"] = {{"seed", 1}};
  std::string from_windows = "\xef\xbb\xbf\r\n";
  for (const char letter : json.dump(1, '\t') + "\n")
    from_windows += letter == '\n' ? "\r\n" : std::string(1, letter);
  const nlohmann::json damocles = {
      {"c1out", json}, {"sector_id", 1}, {"prover_id", prover_id_of(1000)}};

  const Digests expected = first_digests(generator_of(input));
  for (const std::string& text :
       {from_windows, damocles.dump(2), "\xef\xbb\xbf" + to_vanilla_file(input)}) {
    CHECK(first_digests(generator_of({input.statement, bytes_of_text(text)})) == expected);
    CHECK(first_digests(generator_of(read_vanilla_file(Kind::porep, bytes_of_text(text)))) ==
          expected);
  }
}
