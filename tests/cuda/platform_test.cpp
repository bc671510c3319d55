// The GPU platform, through the suite that every platform must pass, and under tight budgets.
#include <catch2/generators/catch_generators.hpp>
#include <random>
#include <thread>

#include "cuda/backend/memory_plan.h"
#include "cuda/tuning.h"
#include "prover/setup/setup.h"
#include "prover/setup/synthetic.h"
#include "tests/cuda/gpu.h"
#include "tests/support/backend_suite.h"
#include "tests/support/prepared_suite.h"
#include "tests/support/proving.h"
#include "tests/support/streaming_suite.h"

using namespace sealant;
using namespace sealant::prover;
using namespace sealant::test;

namespace {

struct Sample {
  Sample(const char* shape, unsigned log_domain)
      : circuit(setup::synthetic_circuit(setup::scaled(setup::filecoin_shape(shape), log_domain))),
        srs(setup::make_srs(circuit, gpu())) {}

  [[nodiscard]] Partition partition(const PinnedWitness& witness) const {
    return make_partition(srs->sizes, witness.view(), circuit.densities());
  }

  setup::Circuit circuit;
  std::shared_ptr<const Srs> srs;
};

enum class Room : std::uint8_t { least, for_pass_beside, for_all };

OptionsFor with_room(Room room) {
  return [room](const SrsSizes& sizes) {
    std::uint64_t budget = cuda::smallest_plan(sizes).bytes();
    const auto suits = [&] {
      const cuda::MemoryPlan plan = cuda::plan_memory(sizes, {}, budget);
      return room == Room::least || plan.pass_beside || plan.resident_bytes() >= sizes.bytes();
    };
    while (!suits()) budget += budget / 32;
    return room == Room::for_all ? gpu_options() : BackendOptions{.budget_bytes = budget};
  };
}

setup::Circuit seal_like(unsigned log_domain) {
  setup::CircuitShape shape = setup::filecoin_shape("porep");
  shape.inputs = 4;  // PoRep's own would be most of a small circuit's wide values.
  return setup::synthetic_circuit(setup::scaled(shape, log_domain));
}

}  // namespace

TEST_CASE("GPU: corners", "[small]") { check_corners(gpu(), gpu_options()); }
TEST_CASE("GPU: layouts of a witness") { check_layouts(gpu(), gpu_options()); }
TEST_CASE("GPU: bad witnesses", "[small]") { check_bad_witnesses(gpu(), gpu_options()); }
TEST_CASE("GPU: feeding") { check_feeding(gpu(), gpu_options()); }
TEST_CASE("GPU: work on points") { check_point_work(gpu()); }
TEST_CASE("GPU: public encodings", "[small]") { check_encoding_vectors(gpu()); }
TEST_CASE("GPU: public products") { check_msm_vectors(gpu(), gpu_options()); }

TEST_CASE("GPU: Filecoin's shapes") {
  check_filecoin_shapes(gpu(), gpu_options(), emulated() ? 9 : 17);
}

TEST_CASE("GPU: multiples of points, in each form of the field", "[small]") {
  gpu();
  const bool fp64 = GENERATE(false, true);
  CAPTURE(fp64);
  check_point_multiples(*cuda::make_platform({.fp64 = fp64}));
}

TEST_CASE("GPU: preparing bases") { check_preparing(gpu(), emulated() ? 7 : 16); }
TEST_CASE("GPU: proofs with prepared bases") {
  check_prepared_proofs(gpu(), gpu_options(), emulated() ? 11 : 17);
}

TEST_CASE("GPU: any budget from the smallest up gives the same sums", "[small]") {
  const Sample sample(GENERATE("porep", "window-post"), emulated() ? 10 : 13);
  const std::array assignments{sample.circuit.assignment(1), sample.circuit.assignment(2)};
  const Layout layout{.block_values = 200, .extent_bytes = 20'000};
  const std::array witnesses{PinnedWitness(gpu(), assignments[0], layout),
                             PinnedWitness(gpu(), assignments[1], layout)};
  const std::array partitions{sample.partition(witnesses[0]), sample.partition(witnesses[1])};
  const std::uint64_t smallest = gpu().open({})->minimum_budget(sample.srs->sizes);
  const cuda::MemoryPlan least = cuda::plan_memory(sample.srs->sizes, {}, smallest);
  CHECK(least.planes >= 2);
  CHECK_FALSE(least.planes_on_card);

  for (const std::uint64_t extra : {0U, 50'000U, 4 * sample.srs->sizes.h * 96}) {
    CAPTURE(extra);
    const auto backend = gpu().open({.budget_bytes = smallest + extra, .urgent = extra == 0});
    ListFeed feed(partitions);
    backend->prove(*sample.srs, feed);
    CHECK(backend->memory().allocated_bytes <= smallest + extra);
    if (extra == 0) CHECK(backend->memory().resident_bases_bytes == 0);
    for (std::size_t i = 0; i < 2; ++i) check_sums(*sample.srs, assignments[i], feed.sums.at(i));
  }

  try {
    gpu().open({.budget_bytes = smallest - 1})->make_resident(*sample.srs);
    FAIL("a budget below the smallest was accepted");
  } catch (const Error& error) {
    CHECK(error.code() == Code::out_of_memory);
  }
}

TEST_CASE("GPU: a card keeps the first points of H, and the bases of the values that are no bits") {
  setup::CircuitShape shape = setup::filecoin_shape("porep");
  shape.inputs = 4;
  const PreparedFixture fixture(
      gpu(), setup::synthetic_circuit(setup::scaled(shape, emulated() ? 13 : 20)));
  const bool prepared = GENERATE(false, true);
  if (prepared) fixture.prepare_from_secrets();
  const auto srs = prepared ? fixture.load() : load_srs(fixture.params.get(), "p", gpu());

  cuda::CardTuning tuning = cuda::tune(cuda::usable_cards().front());
  tuning.batch_affine = platform_options().batch_affine.value_or(tuning.batch_affine);
  tuning.fp64 = platform_options().fp64.value_or(tuning.fp64);
  std::uint64_t budget = cuda::smallest_plan(srs->sizes).bytes();
  for (;; budget += budget / 128) {
    const cuda::MemoryPlan plan = cuda::plan_memory(srs->sizes, tuning, budget);
    REQUIRE_FALSE(plan.resident[Query::h]);
    if (plan.h_head != 0 && plan.selection_bytes != 0) break;
  }

  const std::array assignments{fixture.circuit.assignment(1), fixture.circuit.assignment(2)};
  const std::array witnesses{PinnedWitness(gpu(), assignments[0]),
                             PinnedWitness(gpu(), assignments[1])};
  const std::array partitions{make_partition(srs->sizes, witnesses[0].view(), nullptr),
                              make_partition(srs->sizes, witnesses[1].view(), nullptr)};
  const auto backend = gpu().open({.budget_bytes = budget});
  ListFeed feed(partitions);
  backend->prove(*srs, feed);
  CHECK(backend->memory().resident_bases_bytes > 0);
  CHECK(backend->memory().resident_bases_bytes < srs->sizes.h * sizeof(G1Affine));
  for (std::size_t i = 0; i < 2; ++i) check_sums(*srs, assignments[i], feed.sums.at(i));
}

TEST_CASE("GPU: garbage in a witness fails it, and leaves the back end sound", "[small]") {
  const Sample sample("porep", 10);
  const setup::Assignment assignment = sample.circuit.assignment(1);
  const auto backend = gpu().open(gpu_options());
  std::mt19937 random(1);
  for (const auto encoding : {witness::Encoding::packed, witness::Encoding::raw}) {
    const PinnedWitness garbage(gpu(), assignment, {.encoding = encoding});
    const PinnedWitness sound(gpu(), assignment);
    const std::array partitions{sample.partition(garbage), sample.partition(sound)};
    using enum witness::Vector;
    for (const auto vector : {inputs, aux, a, b, c}) {
      for (std::byte& byte : garbage.payload(vector)) {
        byte = random() % 2 == 0 ? std::byte{0x88} : std::byte(random());
      }
    }
    ListFeed feed(partitions);
    backend->prove(*sample.srs, feed);
    CHECK(feed.errors.contains(0));
    check_sums(*sample.srs, assignment, feed.sums.at(1));
  }
}

TEST_CASE("GPU: an SRS that streams") {
  const Room room = GENERATE(Room::least, Room::for_all);
  check_streaming(gpu(), with_room(room), emulated() ? 9 : 16);
}

TEST_CASE("GPU: faults of the disk") {
  const Room room = GENERATE(Room::least, Room::for_all);
  check_read_faults(gpu(), with_room(room), emulated() ? 8 : 14);
}

TEST_CASE("GPU: loading an SRS") { check_loading(gpu()); }

TEST_CASE("GPU: the pass over the ones runs beside the quotients, once for many partitions") {
  StreamedCircuit job(gpu(), seal_like(emulated() ? 13 : 19));
  const BackendOptions options = with_room(Room::for_pass_beside)(job.circuit.sizes());
  REQUIRE(cuda::plan_memory(job.circuit.sizes(), {}, options.budget_bytes).pass_beside);
  const auto backend = gpu().open(options);
  const std::size_t count = emulated() ? 3 : cuda::kMaxBatch + 3;
  job.add_partitions(count);
  job.partitions[1].needs_b_g1 = false;
  job.open(0.4);

  SECTION("as one batch") {
    job.partitions.back().ends_batch = true;
    ListFeed feed(job.partitions);
    std::size_t read = 0;
    feed.on_witness_read = [&](std::size_t index) { CHECK(index == read++); };
    backend->prove(*job.srs, feed);
    job.check(feed);
    CHECK(read == count);
    const auto first_quotient = std::ranges::find(feed.phases, Phase::ntt);
    CHECK(std::count(feed.phases.begin(), first_quotient, Phase::upload) >= 3);
    // The selection's reads come to another pass, as this circuit's other values are scattered.
    const std::size_t passes = 1 + divide_up(count, cuda::kMaxPlanes);
    CHECK(job.bytes_read() <= passes * job.circuit.sizes().bytes());
  }
  SECTION("joining a pass that is under way, and stopped in one") {
    job.partitions[0].ends_batch = true;
    ListFeed stopped(job.partitions);
    stopped.on_checkpoint = [&] {
      if (std::ranges::count(stopped.phases, Phase::ntt) == 2) stopped.checkpoints_allowed = 0;
    };
    backend->prove(*job.srs, stopped);
    CHECK(stopped.sums.size() <= 1);
    ListFeed feed(job.partitions);
    backend->prove(*job.srs, feed);
    job.check(feed);
  }
}

TEST_CASE("GPU: with a disk that is faster than the card, each pass over the ones is shared") {
  StreamedCircuit job(gpu(), seal_like(13));
  const BackendOptions options = with_room(Room::for_pass_beside)(job.circuit.sizes());
  const cuda::MemoryPlan plan = cuda::plan_memory(job.circuit.sizes(), {}, options.budget_bytes);
  REQUIRE(plan.pass_beside);
  constexpr std::size_t kBatches = 4;
  job.add_partitions(kBatches * plan.planes);
  job.open(0.4);
  ListFeed feed(job.partitions);
  feed.on_checkpoint = [] { std::this_thread::sleep_for(std::chrono::milliseconds(1)); };
  gpu().open(options)->prove(*job.srs, feed);
  job.check(feed);
  CHECK(job.bytes_read() <= (1 + kBatches) * job.circuit.sizes().bytes());
}
