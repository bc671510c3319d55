#include "tests/support/prepared_suite.h"

#include <fcntl.h>

#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <deque>

#include "prover/butterflies.h"
#include "prover/field.h"
#include "prover/groth16.h"
#include "prover/group.h"
#include "prover/prepared/point_work.h"
#include "prover/setup/known_transforms.h"
#include "prover/setup/synthetic.h"
#include "tests/support/circuits.h"
#include "tests/support/proving.h"

namespace sealant::test {

using namespace prover;

namespace {

bool same(const G1Affine& point, const G1& expected) {
  const G1Affine right = affine(expected);
  return blst_p1_affine_is_equal(&point, &right);
}

/// Proves these witnesses in one feed, packed and raw in turn, and checks their sums.
void check_proofs(Platform& platform, Backend& backend, const PreparedFixture& fixture,
                  const std::vector<setup::Assignment>& assignments) {
  const auto srs = fixture.load();
  REQUIRE(srs->prepared);
  std::deque<PinnedWitness> witnesses;
  std::vector<Partition> partitions;
  for (const setup::Assignment& assignment : assignments) {
    const auto encoding =
        witnesses.size() % 2 == 0 ? witness::Encoding::packed : witness::Encoding::raw;
    witnesses.emplace_back(platform, assignment,
                           Layout{.encoding = encoding, .block_values = 1000});
    partitions.push_back(
        make_partition(srs->sizes, witnesses.back().view(), fixture.circuit.densities()));
  }
  ListFeed feed(partitions);
  backend.prove(*srs, feed);
  for (std::size_t i = 0; i < assignments.size(); ++i)
    check_sums(*srs, assignments[i], feed.sums.at(i));
}

}  // namespace

setup::Circuit shaped(const char* name, unsigned log_domain) {
  return setup::synthetic_circuit(setup::scaled(setup::filecoin_shape(name), log_domain));
}

PreparedFixture::PreparedFixture(Platform& platform, setup::Circuit made)
    : circuit(std::move(made)),
      params(open_file(folder / "p.params", O_RDWR | O_CREAT, 0600)),
      path(folder / "p.prepared"),
      rows{circuit.sizes(), circuit.shape().rows, circuit.tile_count()},
      platform_(platform) {
  setup::write_params(circuit, platform, params.get(), "p.params");
  rows.visit = [this](std::size_t stretch, const prepared::RowSink& sink) {
    circuit.for_each_tile(stretch, stretch + 1, [&](std::size_t, const setup::Tile& tile, auto&) {
      for (std::uint32_t row = 0; row < tile.rows(); ++row) {
        std::array<std::vector<prepared::Term>, 3> sides;
        for (unsigned side = 0; side < sides.size(); ++side) {
          for (const setup::Term& term : tile.terms(row, side)) {
            const std::uint32_t first = term.is_input ? 0 : circuit.sizes().ic + tile.first_aux();
            sides[side].push_back({first + term.index, from_integer(term.coefficient)});
          }
        }
        sink({tile.first_row() + row, sides[0], sides[1], sides[2]});
      }
    });
  };
}

void PreparedFixture::prepare(const prepared::Options& options) const {
  prepared::prepare(params.get(), "p.params", rows, platform_, path, options);
}

void PreparedFixture::prepare_from_secrets() const {
  prepare({.known_transform = std::bind_front(setup::write_known_transform, setup::make_secrets(0),
                                              std::ref(platform_))});
}

std::shared_ptr<const Srs> PreparedFixture::load() const {
  return load_srs(params.get(), "p.params", platform_, {.prepared_path = path});
}

void check_point_multiples(Platform& platform) {
  setup::Random random(7);
  const Fr lambda = from_words({0x00000000ffffffff, 0xac45a4010001a402});
  const Fr half = from_words({0, 0, 1});
  std::vector<Fr> factors = {kZero,           kOne,          -kOne,         from_integer(2),
                             lambda,          lambda - kOne, lambda + kOne, -lambda,
                             lambda * lambda, half,          half - kOne,   lambda * half};
  // The last digit of some of these meets a sum that is equal to it.
  for (int small = 2; small <= 5; ++small) {
    for (const Fr& unit : {kOne, lambda, lambda * lambda})
      factors.push_back(-from_integer(small) * unit);
  }
  // A platform may take the negative of a scalar above a half.
  for (const Fr& factor : {inverse(from_integer(2)), root_of_unity(2)})
    factors.insert(factors.end(), {factor, -factor});
  while (factors.size() < 60) factors.push_back(setup::random_scalar(random));

  // For each t, s p is the identity, t q, -t q or unrelated, and twice q is the identity. Half of
  // the s are one, which a platform need not multiply by.
  constexpr std::uint32_t kCases = 6;
  const auto count = static_cast<std::uint32_t>(factors.size() * kCases);
  const auto go_on = [](double) {};
  const prepared::PinnedMemory point_memory(platform, ((2UL * count) + 8) * sizeof(G1Affine),
                                            go_on);
  const prepared::PinnedMemory scalar_memory(platform, count * sizeof(Fr), go_on);
  const std::span<Fr> scalars = scalar_memory.as<Fr>();
  const std::span<G1Affine> points = point_memory.as<G1Affine>();
  // Runs of four pairs, whose points lie four apart. Two pairs share their scalars.
  const Butterflies pairs{points.data(), count, 2, 2, 3, 1};
  const auto left_of = [](std::size_t i) { return (8 * (i / 4)) + (i % 4); };
  std::vector<Fr> logarithms(points.size(), from_integer(3));
  std::vector<Fr> expected = logarithms;
  for (std::size_t i = 0; i < count; ++i) {
    const std::size_t which = i / kCases;
    const Fr s = scalars[i & ~1UL] = which % 2 == 0 ? kOne : factors[factors.size() - which];
    const Fr t = scalars[i | 1] = factors[which];
    const Fr q = i % kCases >= 4 ? kZero : setup::random_scalar(random);
    const Fr equal = t * q * inverse(s);
    const Fr p = std::array{kZero, equal, -equal, from_integer(5), kOne, kZero}[i % kCases];
    logarithms[left_of(i)] = p;
    logarithms[left_of(i) + 4] = q;
    expected[left_of(i)] = (s * p) + (t * q);
    expected[left_of(i) + 4] = (s * p) - (t * q);
  }
  const G1& generator = *blst_p1_generator();
  for (std::size_t i = 0; i < points.size(); ++i) points[i] = affine(logarithms[i] * generator);

  platform.run_butterflies(pairs, scalars);
  for (std::size_t i = 0; i < count; ++i) scalars[i] = factors[i / kCases];
  platform.multiply_points(points.first(count), scalars);
  for (std::size_t i = 0; i < points.size(); ++i) {
    CAPTURE(i);
    CHECK(same(points[i], ((i < count ? scalars[i] : kOne) * expected[i]) * generator));
  }
}

void check_preparing(Platform& platform, unsigned log_domain) {
  const PreparedFixture fixture(platform, shaped("porep", log_domain));
  fixture.prepare_from_secrets();
  const std::string from_secrets = read_file(fixture.path);
  std::filesystem::remove(fixture.path);
  fixture.prepare();
  CHECK((read_file(fixture.path) == from_secrets));
  CHECK_FALSE(fixture.load()->bit_rows.empty());
}

void check_prepared_proofs(Platform& platform, const BackendOptions& options, unsigned log_domain) {
  const auto backend = platform.open(options);
  SECTION("corners") {
    for (const Corner& corner : corners()) {
      INFO(corner.name);
      const setup::Circuit circuit = corner.make();
      if (circuit.shape().rows == circuit.sizes().domain() || circuit.sizes().domain() > 2048)
        continue;
      const PreparedFixture fixture(platform, circuit);
      fixture.prepare_from_secrets();
      check_proofs(platform, *backend, fixture, {circuit.assignment(0)});
    }
  }
  SECTION("Filecoin's shapes") {
    for (const char* name : {"porep", "window-post"}) {
      INFO(name);
      const PreparedFixture fixture(platform,
                                    shaped(name, name[0] == 'p' ? log_domain : log_domain - 3));
      fixture.prepare_from_secrets();
      CHECK(fixture.load()->bit_rows.empty() == (name[0] == 'w'));
      const std::vector assignments{fixture.circuit.assignment(1), fixture.circuit.assignment(2)};
      check_proofs(platform, *backend, fixture, assignments);
    }
  }
  SECTION("the smallest budget") {
    const PreparedFixture fixture(platform, shaped("porep", log_domain - 3));
    fixture.prepare_from_secrets();
    const auto small =
        platform.open({.budget_bytes = backend->minimum_budget(fixture.circuit.sizes())});
    check_proofs(platform, *small, fixture, {fixture.circuit.assignment(1)});
  }
  SECTION("an unsatisfied row") {
    const PreparedFixture fixture(platform, mixed_circuit(100));
    fixture.prepare_from_secrets();
    const auto srs = fixture.load();
    setup::Assignment assignment = fixture.circuit.assignment(1);
    assignment.a[17] = assignment.a[17] + kOne;
    assignment.b[17] = assignment.b[17] + from_integer(1000);
    const PinnedWitness witness(platform, assignment);
    const Partition partition = make_partition(srs->sizes, witness.view(), nullptr);
    const Proof proof = assemble(srs->vk, prove_one(*backend, *srs, partition), kOne, kOne);
    CHECK_FALSE(verify(srs->vk, proof, std::span(partition.inputs).subspan(1)));
    CHECK_THAT(find_witness_fault(partition).value().what(),
               Catch::Matchers::ContainsSubstring("row 17 of"));
  }
}

}  // namespace sealant::test
