// The planners at Filecoin's real sizes, for cards that are not here.
#include <sys/mman.h>

#include <algorithm>
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>

#include "cuda/backend/memory_plan.h"
#include "cuda/device/runtime.h"
#include "cuda/msm/workspace.h"
#include "prover/filecoin/srs_sizes.h"

using namespace sealant;
using namespace sealant::cuda;

namespace {

constexpr std::size_t kGiB = std::size_t{1} << 30;
constexpr prover::SrsSizes kPorep = filecoin::srs_sizes(counts_at_32gib(filecoin::Kind::porep));
constexpr prover::SrsSizes kWindow = filecoin::srs_sizes(counts_at_32gib(filecoin::Kind::window));
constexpr prover::SrsSizes kWinning = filecoin::srs_sizes(counts_at_32gib(filecoin::Kind::winning));

CardTuning tuning(u32 multiprocessors, double gigahertz, double gigabytes_per_second) {
  return tune({0, {}, multiprocessors, gigahertz * 1e9, gigabytes_per_second * 1e9});
}

const CardTuning kH100 = tuning(132, 1.98, 3350);
const CardTuning kRtx3080 = tuning(68, 1.71, 760);

}  // namespace

TEST_CASE("GPU plans: only cards with fast memory add in affine form") {
  const MsmShape shape{prover::Group::g1, 1 << 27, 0, true};
  CHECK(plan_msm(shape, kH100, 20 * kGiB)->batch_threads != 0);
  CHECK(plan_msm(shape, kRtx3080, 20 * kGiB)->batch_threads == 0);
  CHECK(plan_msm(shape, tuning(128, 2.52, 1008), 20 * kGiB)->batch_threads == 0);
  CHECK_FALSE(plan_msm(shape, kH100, 1000));
}

TEST_CASE("GPU plans: only a large affine sum of one chunk adds its buckets in strips") {
  const MsmShape shape{prover::Group::g1, 1 << 27, 0, true};
  CHECK(plan_msm(shape, kH100, 20 * kGiB)->by_strips);
  CHECK_FALSE(plan_msm(shape, kH100, 10 * kGiB)->by_strips);
  CHECK_FALSE(plan_msm(shape, kRtx3080, 20 * kGiB)->by_strips);
  CHECK_FALSE(plan_msm({prover::Group::g1, 1 << 24, 0, true}, kH100, 20 * kGiB)->by_strips);
}

TEST_CASE("GPU plans: each budget holds its plan, and the plan holds each MSM") {
  const prover::SrsSizes sizes = GENERATE(kPorep, kWindow, kWinning);
  const CardTuning card = GENERATE(kH100, kRtx3080);
  for (std::size_t budget = smallest_plan(sizes).bytes(); budget < 100 * kGiB;
       budget += budget / 9) {
    CAPTURE(sizes.l, budget);
    const MemoryPlan plan = plan_memory(sizes, card, budget);
    REQUIRE(plan.bytes() <= budget);
    // Only addresses, so that the layout has its spans.
    void* const arena = mmap(nullptr, plan.bytes(), PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    REQUIRE(arena != MAP_FAILED);
    const Layout layout(plan, static_cast<std::byte*>(arena));
    for (const Query query : variable_queries(true)) {
      CHECK(plan_msm({group_of(query), plan.points(query), 0, plan.resident[query]}, card,
                     layout.variables_scratch.size()));
      CHECK(plan_msm({group_of(query), plan.points(query), std::min(plan.planes, kMaxPlanes), true},
                     card, layout.pass_scratch.size()));
    }
    CHECK(plan_msm({prover::Group::g1, sizes.domain(), 0, plan.resident[Query::h]}, card,
                   layout.quotient_scratch.size()));
    munmap(arena, plan.bytes());
  }
}

TEST_CASE("GPU plans: what each card keeps") {
  // A 10 GB card, less the driver's share and the room kept for WinningPoSt.
  CHECK(smallest_plan(kPorep).bytes() < 33 * kGiB / 4);
  CHECK(plan_memory(kPorep, kRtx3080, smallest_plan(kPorep).bytes()).planes == kMaxPlanes);

  const MemoryPlan large = plan_memory(kPorep, kH100, 77 * kGiB);
  CHECK(large.resident_bytes() == kPorep.bytes());
  CHECK(large.planes_on_card);

  // A 24 GB card.
  const MemoryPlan usual = plan_memory(kPorep, kRtx3080, 20 * kGiB);
  CHECK(usual.h_head >= kPorep.domain() / 4);
  CHECK(usual.resident_bytes() == usual.h_head * std::size_t{96});
  CHECK(usual.selection_bytes > 0);

  const MemoryPlan urgent = plan_memory(kWinning, kH100, 640 << 20);
  CHECK(urgent.resident.values == std::array{true, true, true, true, true});
}
