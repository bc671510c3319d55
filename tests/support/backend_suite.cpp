#include "tests/support/backend_suite.h"

#include <algorithm>
#include <bit>
#include <catch2/catch_test_macros.hpp>
#include <deque>
#include <string>

#include "prover/field.h"
#include "prover/groth16.h"
#include "prover/setup/setup.h"
#include "prover/setup/synthetic.h"
#include "tests/support/circuits.h"
#include "tests/support/proving.h"

namespace sealant::test {

using namespace prover;
using setup::Assignment;
using witness::Encoding;
using witness::Vector;

namespace {

/// A circuit, its SRS, and partitions to prove with it.
class Job {
 public:
  Job(Platform& platform, setup::Circuit made)
      : circuit(std::move(made)), srs(setup::make_srs(circuit, platform)), platform_(platform) {}

  [[nodiscard]] Assignment next_assignment() const { return circuit.assignment(partitions.size()); }

  void add(Assignment assignment, const Layout& layout = {}) {
    witnesses.emplace_back(platform_, assignment, layout);
    partitions.push_back(make_partition(srs->sizes, witnesses.back().view(), circuit.densities()));
    assignments.push_back(std::move(assignment));
  }

  void add_good(std::size_t count, const Layout& layout = {}) {
    for (std::size_t i = 0; i < count; ++i) add(next_assignment(), layout);
  }

  void check(const ListFeed& feed, std::size_t index) const {
    INFO("partition " << index);
    if (feed.errors.contains(index)) FAIL(feed.errors.at(index).what());
    REQUIRE(feed.sums.contains(index));
    check_sums(*srs, assignments[index], feed.sums.at(index));
  }

  void prove_and_check(Backend& backend) const {
    ListFeed feed(partitions);
    backend.prove(*srs, feed);
    for (std::size_t i = 0; i < partitions.size(); ++i) check(feed, i);
  }

  setup::Circuit circuit;
  std::shared_ptr<const Srs> srs;
  std::vector<Assignment> assignments;
  std::deque<PinnedWitness> witnesses;
  std::vector<Partition> partitions;

 private:
  Platform& platform_;
};

/// Proves the job's second partition, which is bad, between two good ones.
ListFeed prove_between_good_ones(Job& job, Backend& backend) {
  job.add_good(1);
  ListFeed feed(job.partitions);
  backend.prove(*job.srs, feed);
  job.check(feed, 0);
  job.check(feed, 2);
  CHECK(feed.sums.count(1) + feed.errors.count(1) == 1);
  return feed;
}

void check_fails(Job& job, Backend& backend, Code code) {
  const ListFeed feed = prove_between_good_ones(job, backend);
  REQUIRE(feed.errors.contains(1));
  CHECK(name(feed.errors.at(1).code()) == name(code));
}

/// The back end cannot tell, but the proof does not verify. Returns what the host then finds.
std::optional<Error> check_does_not_verify(Job& job, Backend& backend) {
  const ListFeed feed = prove_between_good_ones(job, backend);
  REQUIRE(feed.sums.contains(1));
  const Proof proof = assemble(job.srs->vk, feed.sums.at(1), kOne, kOne);
  CHECK_FALSE(verify(job.srs->vk, proof, std::span(job.partitions[1].inputs).subspan(1)));
  return find_witness_fault(job.partitions[1]);
}

std::vector<Fr>& values_of(Assignment& assignment, Vector vector) {
  return *std::array{&assignment.inputs, &assignment.aux, &assignment.a, &assignment.b,
                     &assignment.c}[static_cast<std::size_t>(vector)];
}

void check_bad_vector(Job& job, Backend& backend, Vector vector) {
  Assignment bad = job.next_assignment();
  std::vector<Fr>& values = values_of(bad, vector);
  const auto not_in_field = [&](Fr& value, const Words& words, Encoding encoding) {
    value = std::bit_cast<Fr>(words);
    job.add(bad, {.encoding = encoding});
    check_fails(job, backend, Code::value_not_in_field);
  };
  SECTION("the modulus, raw") { not_in_field(values.back(), kModulus, Encoding::raw); }
  SECTION("the modulus, escaped") { not_in_field(values.front(), kModulus, Encoding::packed); }
  SECTION("all bits set") { not_in_field(values[77], {~0UL, ~0UL, ~0UL, ~0UL}, Encoding::packed); }

  const auto recode = [&](const Fr& value, std::byte codes) {
    values[0] = values[1] = value;
    job.add(bad);
    job.witnesses[1].payload(vector)[0] = codes;
    check_fails(job, backend, Code::witness_malformed);
  };
  SECTION("an escape code too many") { recode(kZero, std::byte{0x08}); }
  SECTION("an escape code too few") { recode(inverse(from_integer(3)), std::byte{0x80}); }
  SECTION("nothing but escape codes") {
    job.add(bad);
    std::ranges::fill(job.witnesses[1].payload(vector), std::byte{0x88});
    CHECK(prove_between_good_ones(job, backend).errors.contains(1));
  }
  SECTION("noise") {
    job.add(bad);
    setup::Random random(7);
    std::ranges::generate(job.witnesses[1].payload(vector), [&] { return std::byte(random()); });
    CHECK(prove_between_good_ones(job, backend).errors.contains(1));
  }
}

}  // namespace

void check_corners(Platform& platform, const BackendOptions& options) {
  for (const Corner& corner : corners()) {
    SECTION(corner.name) {
      Job job(platform, corner.make());
      job.add_good(1, {.encoding = Encoding::packed});
      job.add_good(1, {.encoding = Encoding::raw});
      job.prove_and_check(*platform.open(options));
    }
  }
}

void check_layouts(Platform& platform, const BackendOptions& options) {
  SECTION("small blocks") {
    Job job(platform, mixed_circuit(400));
    for (const std::uint32_t values : {1, 2, 63, 64, 65, 256, 257}) {
      job.add_good(1, {.encoding = Encoding::packed, .block_values = values});
      job.add_good(1, {.encoding = Encoding::raw, .block_values = values, .extent_bytes = 20'000});
    }
    job.add_good(1, {.block_values = 100, .irregular = true});
    job.add_good(1, {.block_values = 300, .extent_bytes = 0, .irregular = true});
    job.prove_and_check(*platform.open(options));
  }
  SECTION("full blocks") {
    const setup::CircuitShape shape{
        "", witness::kMaxBlockValues + 9, 3, witness::kMaxBlockValues + 1, 60'000, 9'000, 0.05};
    Job job(platform, setup::synthetic_circuit(shape));
    job.add_good(1, {.encoding = Encoding::packed});
    job.add_good(1, {.extent_bytes = 1 << 20, .irregular = true});
    job.prove_and_check(*platform.open(options));
  }
}

void check_bad_witnesses(Platform& platform, const BackendOptions& options) {
  Job job(platform, mixed_circuit(150));
  const auto backend = platform.open(options);
  job.add_good(1);
  for (const Vector vector : {Vector::aux, Vector::a, Vector::b, Vector::c}) {
    SECTION(std::string("in ") + name(vector)) { check_bad_vector(job, *backend, vector); }
  }
  Assignment bad = job.next_assignment();
  SECTION("an unsatisfied row") {
    bad.c[41] = bad.c[41] + kOne;
    job.add(bad);
    const auto fault = check_does_not_verify(job, *backend);
    REQUIRE(fault);
    CHECK(name(fault->code()) == "witness_unsatisfied");
    CHECK(std::string_view(fault->what()).find("row 41 ") != std::string_view::npos);
  }
  SECTION("an aux value that its rows do not agree with") {
    bad.aux[5] = bad.aux[5] + kOne;
    job.add(bad);
    CHECK_FALSE(check_does_not_verify(job, *backend));
  }
  SECTION("other densities with the same counts") {
    Densities densities = *bad.densities;
    for (auto* words : {&densities.a_aux, &densities.b_aux}) std::swap((*words)[0], (*words)[3]);
    bad.densities = std::make_shared<const Densities>(densities);
    job.add(bad);
    CHECK_FALSE(check_does_not_verify(job, *backend));
  }
}

void check_feeding(Platform& platform, const BackendOptions& options) {
  Job job(platform, setup::synthetic_circuit(scaled(setup::filecoin_shape("porep"), 9)));
  const auto backend = platform.open(options);

  SECTION("no partition") {
    ListFeed feed({});
    backend->prove(*job.srs, feed);
    CHECK(feed.sums.empty());
  }
  SECTION("17 partitions, each overwritten once it is reported") {
    job.add_good(17);
    ListFeed feed(job.partitions);
    feed.on_report = [&](std::size_t index) { job.witnesses[index].scribble(); };
    feed.on_witness_read = feed.on_report;
    backend->prove(*job.srs, feed);
    for (std::size_t i = 0; i < 17; ++i) job.check(feed, i);
    CHECK(std::ranges::count(feed.phases, Phase::ntt) >= 17);
    CHECK(std::ranges::count(feed.phases, Phase::h_msm) >= 17);
  }
  SECTION("the end of a batch is reported before any later partition") {
    job.add_good(5);
    job.partitions[2].ends_batch = true;
    ListFeed feed(job.partitions);
    feed.on_report = [&](std::size_t index) { CHECK((index <= 2) == (feed.sums.size() <= 3)); };
    backend->prove(*job.srs, feed);
    for (std::size_t i = 0; i < 5; ++i) job.check(feed, i);
  }
  SECTION("equal densities that are not shared") {
    job.add_good(3);
    job.partitions[1].densities = std::make_shared<const Densities>(*job.circuit.densities());
    job.prove_and_check(*backend);
  }
  SECTION("a stop at any checkpoint spoils nothing") {
    job.add_good(3);
    ListFeed whole(job.partitions);
    backend->prove(*job.srs, whole);
    REQUIRE(whole.checkpoints >= 3);
    for (std::size_t at = 0; at < whole.checkpoints; at += 1 + (whole.checkpoints / 24)) {
      INFO("stopped at checkpoint " << at);
      ListFeed feed(job.partitions);
      feed.checkpoints_allowed = at;
      backend->prove(*job.srs, feed);
      CHECK(feed.errors.empty());
      if (at == 0) CHECK(feed.sums.empty());
      for (const auto& [index, sums] : feed.sums) job.check(feed, index);
      check_sums(*job.srs, job.assignments[1], prove_one(*backend, *job.srs, job.partitions[1]));
    }
  }
  SECTION("one back end serves one SRS after another") {
    Job same_domain(platform, mixed_circuit(400));
    Job smaller(platform, mixed_circuit(20));
    for (Job* each : {&job, &same_domain, &smaller}) each->add_good(1);
    for (const Job* each : {&job, &same_domain, &smaller, &job}) each->prove_and_check(*backend);
    backend->forget();
    job.prove_and_check(*backend);
    backend->make_resident(*smaller.srs);
    smaller.prove_and_check(*backend);
  }
}

void check_filecoin_shapes(Platform& platform, const BackendOptions& options, unsigned log_domain) {
  for (const setup::CircuitShape& shape : setup::filecoin_shapes()) {
    SECTION(shape.name) {
      Job job(platform, setup::synthetic_circuit(scaled(shape, log_domain)));
      job.add_good(2, {.extent_bytes = std::size_t{16} << 20});
      job.prove_and_check(*platform.open(options));
    }
  }
}

}  // namespace sealant::test
