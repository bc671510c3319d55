// The CPU platform, through the suite that every platform must pass.
#include <oneapi/tbb/task_arena.h>
#include <sys/resource.h>

#include <atomic>
#include <catch2/catch_test_macros.hpp>
#include <future>
#include <latch>

#include "prover/cpu/msm.h"
#include "prover/setup/blueprint.h"
#include "tests/support/backend_suite.h"

using namespace sealant;
using namespace sealant::prover;
using namespace sealant::test;

TEST_CASE("CPU: corners") { check_corners(*make_cpu_platform(), {}); }
TEST_CASE("CPU: layouts of a witness") { check_layouts(*make_cpu_platform(), {}); }
TEST_CASE("CPU: bad witnesses") { check_bad_witnesses(*make_cpu_platform(), {}); }
TEST_CASE("CPU: feeding") { check_feeding(*make_cpu_platform(), {}); }
TEST_CASE("CPU: Filecoin's shapes") { check_filecoin_shapes(*make_cpu_platform(), {}, 12); }
TEST_CASE("CPU: work on points") { check_point_work(*make_cpu_platform()); }
TEST_CASE("CPU: public encodings") { check_encoding_vectors(*make_cpu_platform()); }
TEST_CASE("CPU: public products") { check_msm_vectors(*make_cpu_platform(), {}); }

TEST_CASE("CPU: more threads than windows") {
  tbb::task_arena(200).execute([] { check_filecoin_shapes(*make_cpu_platform(), {}, 9); });
}

TEST_CASE("CPU: digits of every width add up to their scalar") {
  setup::Random random(5);
  std::vector<Fr> values = {kZero, kOne, -kOne, inverse(from_integer(2)),
                            -inverse(from_integer(2))};
  while (values.size() < 200) values.push_back(setup::random_scalar(random));
  for (unsigned width = 2; width <= 16; ++width) {
    for (const Fr& value : values) {
      Fr sum = kZero;
      int largest = 0;
      for (unsigned i = cpu::SignedScalar::digit_count(width); i-- > 0;) {
        const int digit = cpu::SignedScalar(value).digit(i, width);
        sum = sum * from_integer(1 << width) + from_integer(digit);
        largest = std::max(largest, std::abs(digit));
      }
      REQUIRE((sum == value && largest <= 1 << (width - 1)));
    }
  }
}

TEST_CASE("CPU: a sum of more terms than are held at once") {
  constexpr std::int64_t kCount = (1 << 21) + 3;
  const cpu::SignedScalar one(kOne);
  const cpu::SignedScalar other(from_integer(-3));
  const cpu::Steps steps;
  cpu::Msm<G1Affine> msm(steps);
  for (std::int64_t i = 0; i < kCount; ++i) {
    msm.add(one, *blst_p1_affine_generator());
    msm.add(other, *blst_p1_affine_generator());
  }
  const G1 sum = msm.finish();
  const G1 expected = from_integer(-2 * kCount) * *blst_p1_generator();
  CHECK(blst_p1_is_equal(&sum, &expected));
}

TEST_CASE("CPU: sums whose longest scalar has any length") {
  const cpu::Steps steps;
  cpu::Msm<G1Affine> msm(steps);
  Fr total = kZero;
  Fr all_ones = kOne;
  for (unsigned bits = 2; bits <= 253; ++bits) {
    all_ones = all_ones + all_ones + kOne;
    for (const Fr& value : {all_ones, all_ones, -all_ones, from_integer(2)}) {
      msm.add(cpu::SignedScalar(value), *blst_p1_affine_generator());
      total = total + value;
    }
    const G1 sum = msm.finish();
    const G1 expected = total * *blst_p1_generator();
    CAPTURE(bits);
    REQUIRE(blst_p1_is_equal(&sum, &expected));
  }
}

TEST_CASE("CPU: idle work has a lower priority, and leaves the shared threads to other work") {
  const auto threads = static_cast<std::ptrdiff_t>(thread_count());
  const int own_nice = getpriority(PRIO_PROCESS, 0);
  std::latch started(threads);
  std::latch others_ended(threads);
  std::atomic<int> at_lower_priority = 0;
  auto idle = std::async(std::launch::async, [&] {
    with_urgency(Urgency::idle, [&] {
      parallel_for(threads, [&](std::size_t) {
        if (getpriority(PRIO_PROCESS, 0) >= 10) ++at_lower_priority;
        started.count_down();
        others_ended.wait();
      });
    });
  });
  started.wait();
  // This ends only if every shared thread is free.
  parallel_for(threads, [&](std::size_t) { others_ended.arrive_and_wait(); });
  idle.get();
  CHECK(at_lower_priority == threads);
  CHECK(getpriority(PRIO_PROCESS, 0) == own_nice);
}
