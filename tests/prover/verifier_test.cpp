// Assembling and verifying proofs, and reading them and their inputs from files.
#include <fcntl.h>

#include <algorithm>
#include <bit>
#include <cstring>
#include <map>

#include "failure.h"
#include "io/base/system.h"
#include "io/base/text.h"
#include "prover/field.h"
#include "prover/formats.h"
#include "prover/groth16.h"
#include "prover/group.h"
#include "prover/setup/setup.h"
#include "tests/support/circuits.h"
#include "tests/support/files.h"
#include "tests/support/vectors.h"

using namespace sealant;
using namespace sealant::prover;
using namespace sealant::test;

namespace {

struct Statement {
  setup::Circuit circuit = mixed_circuit(6);
  VerifyingKey vk = setup::make_srs(circuit, *make_cpu_platform())->vk;
  setup::Assignment assignment = circuit.assignment(1);
  std::vector<Fr> inputs{assignment.inputs.begin() + 1, assignment.inputs.end()};
  QuerySums sums = expected_sums(vk, assignment);
  Proof proof = assemble(vk, sums, from_integer(5), from_integer(7));
};

/// A point on the curve whose order divides the cofactor. The pairing does not see one in G1.
template <class Affine>
Point<Affine> torsion_point(BLST_ERROR (*uncompress)(Affine*, const std::uint8_t*),
                            void (*multiply)(Point<Affine>*, const Point<Affine>*,
                                             const std::uint8_t*, std::size_t)) {
  std::array<std::uint8_t, sizeof(Affine) / 2> compressed = {0x80};
  Affine point;
  do {
    ++compressed.back();
  } while (uncompress(&point, compressed.data()) != BLST_SUCCESS);
  Point<Affine> result = jacobian(point);
  multiply(&result, &result, reinterpret_cast<const std::uint8_t*>(kModulus.data()), 255);
  return result;
}

std::string utf16(std::string_view text, bool big_endian) {
  std::string wide;
  for (const char c : text) wide += big_endian ? std::string{'\0', c} : std::string{c, '\0'};
  return wide;
}

const std::string kBom = "\xEF\xBB\xBF";
const std::string kModulusDecimal =
    "52435875175126190479447740508185965837690552500527637822603658699938581184513";

}  // namespace

TEST_CASE("The public proofs give their stated results") {
  std::map<bool, int> seen;
  for (const ProofVector& vector : proof_vectors()) {
    INFO(vector.name);
    const VerifyingKey vk = load_verifying_key(open_file(vector.vk, O_RDONLY).get(), "key");
    std::vector<Fr> inputs(vector.inputs_hex.size());
    std::ranges::transform(vector.inputs_hex, inputs.begin(), scalar_from_hex);
    const ProofBytes bytes = parse_proof(vector.proof_hex, "proof");
    const std::optional<Proof> proof = decompress(bytes);
    REQUIRE(proof);
    CHECK(compress(*proof) == bytes);
    CHECK(verify(vk, *proof, inputs) == vector.valid);
    ++seen[vector.valid];
    if (inputs.empty()) continue;
    inputs.back() = inputs.back() + kOne;
    CHECK_FALSE(verify(vk, *proof, inputs));
  }
  CHECK(seen[true] == 61);
  CHECK(seen[false] == 5);
}

TEST_CASE("Proofs are compressed as zkcrypto compresses points") {
  const std::string g1 = read_file(data_file("zkcrypto/g1_compressed_valid_test_vectors.dat"));
  const std::string g2 = read_file(data_file("zkcrypto/g2_compressed_valid_test_vectors.dat"));
  G1 p{};
  G2 q{};
  for (std::size_t i = 0; i < 1000; ++i) {
    const std::string raw = g1.substr(48 * i, 48) + g2.substr(96 * i, 96) + g1.substr(48 * i, 48);
    const Proof proof{affine(p), affine(q), affine(p)};
    const ProofBytes bytes = parse_proof(raw, "proof");
    REQUIRE(compress(proof) == bytes);
    const Proof back = decompress(bytes).value();
    REQUIRE(std::memcmp(&back, &proof, sizeof(proof)) == 0);
    p = p + *blst_p1_generator();
    q = q + *blst_p2_generator();
  }
}

TEST_CASE_METHOD(Statement, "A proof is blinded as Groth16 defines it") {
  const setup::Secrets secrets = setup::make_secrets(0);
  const Fr a = from_integer(101);
  const Fr b = from_integer(103);
  const Fr hl = from_integer(107);
  const Fr r = inverse(from_integer(3));
  const Fr s = inverse(from_integer(-5));
  const G1& g1 = *blst_p1_generator();
  const G2& g2 = *blst_p2_generator();
  const Fr big_a = secrets.alpha + a + (r * secrets.delta);
  const Fr big_b = secrets.beta + b + (s * secrets.delta);
  const Fr big_c = hl + (s * big_a) + (r * big_b) - (r * s * secrets.delta);
  CHECK(compress(assemble(vk, {a * g1, b * g1, b * g2, hl * g1}, r, s)) ==
        compress({affine(big_a * g1), affine(big_b * g2), affine(big_c * g1)}));

  const auto modulus = std::bit_cast<Fr>(kModulus);
  CHECK_FAILS(assemble(vk, sums, modulus, s), value_not_in_field, "factor r ");
  CHECK_FAILS(assemble(vk, sums, r, modulus), value_not_in_field, "factor s ");
  vk.delta_g2 = {};
  CHECK_FAILS(assemble(vk, sums, r, s), srs_corrupt, "delta is the identity");
}

TEST_CASE_METHOD(Statement, "The verifier rejects what is not a proof of these inputs") {
  REQUIRE(verify(vk, proof, inputs));
  const G1 torsion = torsion_point<G1Affine>(blst_p1_uncompress, blst_p1_unchecked_mult);
  SECTION("A outside the subgroup") { proof.a = affine(jacobian(proof.a) + torsion); }
  SECTION("C outside the subgroup") { proof.c = affine(jacobian(proof.c) + torsion); }
  SECTION("B outside the subgroup") {
    proof.b = affine(jacobian(proof.b) +
                     torsion_point<G2Affine>(blst_p2_uncompress, blst_p2_unchecked_mult));
  }
  SECTION("A off the curve") { proof.a.y.l[0] ^= 1; }
  SECTION("B off the curve") { proof.b.x.fp[1].l[0] ^= 1; }
  SECTION("identities") { proof = {}; }
  SECTION("A and C swapped") { std::swap(proof.a, proof.c); }
  SECTION("another input") { inputs[0] = inputs[0] + kOne; }
  SECTION("zero written as the modulus") {
    std::uint64_t seed = 1;
    while (circuit.inputs(seed)[1] != kZero) ++seed;
    proof = assemble(vk, expected_sums(vk, circuit.assignment(seed)), kOne, kOne);
    REQUIRE(verify(vk, proof, std::vector{kZero}));
    inputs[0] = std::bit_cast<Fr>(kModulus);
  }
  CHECK_FALSE(verify(vk, proof, inputs));
}

TEST_CASE_METHOD(Statement, "The verifier names a wrong number of inputs") {
  CHECK_FAILS(verify(vk, proof, {}), malformed_input, "takes 1 public inputs, but 0");
  CHECK_FAILS(verify(vk, proof, assignment.inputs), malformed_input, "without the leading one");
}

TEST_CASE_METHOD(Statement, "Only canonical encodings decompress") {
  const std::vector<std::byte> modulus = from_hex(
      "9a0111ea397fe69a4b1ba7b6434bacd764774b84f38512bf6730d2a0f6b0f6241eabfffeb153ffffb9feffffffff"
      "aaab");
  for (const auto& [at, size] : {std::pair{0, 48}, {48, 96}, {144, 48}}) {
    INFO("the point at " << at);
    const auto with = [&](auto change) {
      ProofBytes bytes = compress(proof);
      change(std::span(bytes).subspan(at, size));
      return decompress(bytes).has_value();
    };
    const auto ends = [](std::uint8_t first, std::uint8_t last) {
      return [=](std::span<std::uint8_t> point) {
        std::ranges::fill(point, 0);
        point.front() = first;
        point.back() = last;
      };
    };
    CHECK(with(ends(0xc0, 0)));
    CHECK_FALSE(with(ends(0xe0, 0)));
    CHECK_FALSE(with(ends(0xc0, 1)));
    CHECK_FALSE(with(ends(0x40, 0)));
    CHECK_FALSE(with([](auto point) { point[0] &= 0x7f; }));
    CHECK_FALSE(with([](auto point) { point[0] |= 0x40; }));
    CHECK_FALSE(with(ends(0x80, 1)));  // Neither curve has a point with x = 1.
    // These x are on the curves: 4 in G1, 2 in G2. Only the modulus is added to them.
    CHECK(with(ends(0x80, size == 48 ? 4 : 2)));
    CHECK_FALSE(with([&](auto point) {
      ends(0, 2)(point);
      std::memcpy(point.data(), modulus.data(), modulus.size());
      if (size == 48) point.back() += 4;
    }));
  }
}

TEST_CASE_METHOD(Statement, "A proof file reads the same however it was saved") {
  const ProofBytes bytes = compress(proof);
  const std::string raw(bytes.begin(), bytes.end());
  const std::string hex = to_hex(bytes.data(), bytes.size());
  std::string upper = hex;
  std::ranges::transform(hex, upper.begin(), [](char c) { return std::toupper(c); });
  std::string dump;
  for (std::size_t i = 0; i < hex.size(); i += 2) {
    dump += hex.substr(i, 2) + (i % 32 == 30 ? "\r\n" : " ");
  }
  for (const std::string& file : {raw, raw + "\n", raw + "\r\n", hex, hex + "\n",
                                  kBom + hex + "\r\n", "\n\n \t" + hex + " \n\n", "0x" + hex,
                                  "0X" + upper, dump, '"' + hex + "\"\n", "\xC2\xA0" + hex}) {
    INFO(printable(file));
    CHECK(parse_proof(file, "p") == bytes);
  }

  for (const std::string& file : {"\xFF\xFE" + utf16(hex, false), "\xFE\xFF" + utf16(hex, true),
                                  utf16(hex, false), utf16(hex, true)}) {
    CHECK_FAILS(parse_proof(file, "p"), malformed_input,
                "p is not UTF-8 text. A proof is 192 bytes");
  }
  CHECK_FAILS(parse_proof("", "p"), malformed_input, "holds 0 hex digits");
  CHECK_FAILS(parse_proof(hex.substr(0, 192), "p"), malformed_input, "holds 192 hex digits");
  CHECK_FAILS(parse_proof(hex + "0", "p"), malformed_input, "holds 385 hex digits");
  CHECK_FAILS(parse_proof(hex + "\n" + hex, "p"), malformed_input, "several partitions");
  CHECK_FAILS(parse_proof(raw + raw, "p"), malformed_input, "several partitions");
  CHECK_FAILS(parse_proof(raw.substr(0, 191), "p"), malformed_input, "holds 191 bytes");
  CHECK_FAILS(parse_proof("ab\nzz", "p"), malformed_input, "p, line 2: \"zz\" is not hex");
  CHECK_FAILS(parse_proof("\n<!DOCTYPE html>", "p"), malformed_input, "line 2: unexpected \"<!DOC");

  ProofBytes damaged = bytes;
  damaged[0] = 0;
  CHECK(parse_proof(std::string(damaged.begin(), damaged.end()), "p") == damaged);
  CHECK(parse_proofs("\\x" + hex + hex, "p") == std::vector{bytes, bytes});
  CHECK(parse_proofs(raw + raw + "\n", "p") == std::vector{bytes, bytes});
}

TEST_CASE("An inputs file reads the same however it was saved") {
  std::string big = kModulusDecimal;
  big.back() = '2';
  const std::string big_hex = "73EDA753299D7D483339D80809A1D80553BDA402FFFE5BFEFFFFFFFF00000000";
  const std::vector<Fr> expected = {kZero, from_integer(171), -kOne};
  for (const std::string& file :
       {"0\n171\n" + big + "\n", "0\n171\n" + big, kBom + "0\r\n171\r\n" + big + "\r\n",
        "0\r171\r" + big, "\n  0 \t\n\n\xC2\xA0 00171\n" + big + "\n\n", "0x0\n0XaB\n0x" + big_hex,
        "\"0\"\n'171'\n\" " + big + " \"", "[0,171," + big + "]",
        kBom + "[\r\n  \"0x00\",\r\n  \"171\" ,\r\n  \"0x" + big_hex + "\",\r\n]\r\n",
        "# exported\n0 # 1\n171\n" + big, "```json\n// 2\n[0, 171, " + big + "]\n```",
        format_inputs(expected)}) {
    INFO(printable(file));
    CHECK(std::ranges::equal(parse_inputs(file, "i"), expected, [](Fr x, Fr y) { return x == y; }));
  }
  for (const std::string& file :
       {std::string(), kBom + "\r\n", std::string("[]"), std::string("[ ]\n")}) {
    CHECK(parse_inputs(file, "i").empty());
  }
}

TEST_CASE("An inputs file that is wrong or ambiguous gets its line and its cause") {
  const auto parse = [](const std::string& file) { return parse_inputs(file, "i"); };
  CHECK_FAILS(parse("1\r\n\r\n" + kModulusDecimal), value_not_in_field, "i, line 3: ");
  CHECK_FAILS(parse("0x1" + std::string(64, '0')), value_not_in_field, "modulus");
  CHECK_FAILS(parse(std::string(500, '9')), value_not_in_field, "modulus");
  CHECK_FAILS(parse("-1"), malformed_input, "negative");
  CHECK_FAILS(parse("2dc313"), malformed_input, "Put 0x before");
  CHECK_FAILS(parse(std::string(62, '0') + "10"), malformed_input, "decimal or hex");
  CHECK_FAILS(parse("5.24359E+76"), malformed_input, "spreadsheet");
  CHECK_FAILS(parse("0x"), malformed_input, "not a number");
  CHECK_FAILS(parse("1,234"), malformed_input, "unexpected \",234\"");
  CHECK_FAILS(parse("1 234"), malformed_input, "unexpected \"234\"");
  CHECK_FAILS(parse("[1 2]"), malformed_input, "unexpected \"2]\"");
  CHECK_FAILS(parse("[1,,2]"), malformed_input, "unexpected");
  CHECK_FAILS(parse("[1,2"), malformed_input, "ends too early");
  CHECK_FAILS(parse("[1]\n[2]"), malformed_input, "line 2");
  CHECK_FAILS(parse("[[1]]"), malformed_input, "unexpected");
  CHECK_FAILS(parse("\"1"), malformed_input, "ends too early");
  CHECK_FAILS(parse("\xFF\xFE" + utf16("1\r\n", false)), malformed_input, "not UTF-8 text");
  CHECK_FAILS(parse(utf16("1\n2\n", true)), malformed_input, "not UTF-8 text");
  CHECK_FAILS(parse("1\x1b[2J"), malformed_input, "not UTF-8 text");
  CHECK_FAILS(parse(std::string(100, '\0')), malformed_input, "not UTF-8 text");
}
