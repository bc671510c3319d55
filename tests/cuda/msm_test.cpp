// Every path of the MSM, forced by explicit plans, on bases whose logarithms give the answer.
#include "cuda/msm/msm.h"

#include <catch2/catch_template_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>

#include "cuda/msm/card_form.h"
#include "prover/field.h"
#include "prover/group.h"
#include "prover/setup/blueprint.h"
#include "tests/cuda/gpu.h"

using namespace sealant;
using namespace sealant::prover;
using namespace sealant::test;
using cuda::Buffer;
using cuda::MsmPlan;

namespace {

/// One block of the batch-affine kernel.
template <class Affine>
constexpr unsigned kBatch = cuda::kBatchBlockThreads * sizeof(G1Affine) / sizeof(Affine);

template <class Affine>
struct Case {
  static constexpr Group kGroup = std::is_same_v<Affine, G1Affine> ? Group::g1 : Group::g2;

  /// With `distinct` logarithms and their negatives, one of them zero.
  Case(unsigned count, unsigned distinct) {
    const Fr step = setup::random_scalar(random);
    const Point<Affine> step_point = step * *Curve<Affine>::generator();
    std::vector<Fr> some_logarithms;
    std::vector<Affine> some_points;
    Point<Affine> point{};
    for (Fr logarithm{}; some_points.size() < distinct; logarithm = logarithm + step) {
      some_logarithms.push_back(logarithm);
      some_points.push_back(affine(point));
      point = point + step_point;
    }
    std::vector<Affine> points;
    for (unsigned i = 0; i < count; ++i) {
      const bool negated = i % 5 == 0;
      const unsigned which = (i * 7919) % distinct;
      logarithms.push_back(negated ? -some_logarithms[which] : some_logarithms[which]);
      points.push_back(some_points[which]);
      Curve<Affine>::field_negate_if(&points.back().y, &points.back().y, negated);
      scalars.push_back(setup::random_scalar(random));
    }
    bases = pinned_copy(points);
    plan.shape = {kGroup, count, 0, true};
    plan.chunk_terms = count;
    plan.fp64 = GENERATE(false, true);
  }

  void run(const cuda::Terms& terms) {
    const Buffer scratch(Buffer::Kind::device, cuda::Workspace(plan, nullptr).bytes);
    const unsigned held = plan.shape.resident ? plan.shape.terms : head_count;
    const Buffer on_card(Buffer::Kind::device, held * sizeof(Affine));
    stepper.compute.copy(on_card.data(), bases.data(), on_card.size());
    cuda::to_card_form(stepper.compute, plan.fp64, kGroup, on_card.data(), held);
    cuda::Bases where{.group = kGroup, .host = bases.bytes(), .head_count = head_count};
    (plan.shape.resident ? where.device : where.head) = on_card.data();
    msm.start(stepper, plan, terms, where, scratch.data());
    cuda::u32 affine_steps = 0;
    const cuda::Steps* const steps = cuda::Workspace(plan, scratch.data()).steps;
    if (plan.batch_threads != 0)
      stepper.compute.copy(&affine_steps, &steps->count, sizeof(cuda::u32));
    stepper.finish();
    added_in_affine_form = affine_steps != 0;
  }

  static bool is_multiple(const Point<Affine>& point, const Fr& logarithm) {
    const std::array both{affine(point), affine(logarithm * *Curve<Affine>::generator())};
    return std::ranges::equal(std::as_bytes(std::span(both).first(1)),
                              std::as_bytes(std::span(both).last(1)));
  }

  void check() {
    CAPTURE(plan.windows, plan.chunk_terms, plan.task_length, plan.batch_threads,
            plan.shape.resident, plan.fp64);
    std::vector<Words> integers;
    Fr expected{};
    for (std::size_t i = 0; i < scalars.size(); ++i) {
      integers.push_back(to_words(scalars[i]));
      expected = expected + scalars[i] * logarithms[i];
    }
    const Buffer on_card = pinned_copy(integers);
    run({.count = plan.shape.terms, .scalars = on_card.data<cuda::Fr>()});
    CHECK(is_multiple(msm.result<Point<Affine>>(), expected));
  }

  Platform& platform =
      gpu();  // First, so that a machine without a GPU skips before `stepper` fails.
  setup::Random random{5};
  std::vector<Fr> logarithms;
  std::vector<Fr> scalars;
  Buffer bases;
  MsmPlan plan{.task_length = 24};
  unsigned head_count = 0;
  cuda::Stepper stepper;
  cuda::Msm msm;
  bool added_in_affine_form = false;  ///< In the last chunk.
};

}  // namespace

TEMPLATE_TEST_CASE("GPU: MSM by each plan", "[small]", G1Affine, G2Affine) {
  Case<TestType> test(700, 700);
  test.plan.split_into(40);
  test.plan.batch_threads = GENERATE(0U, kBatch<TestType>);
  test.check();
  CHECK(test.added_in_affine_form == (test.plan.batch_threads != 0));

  test.plan.chunk_terms = 256;
  test.plan.task_length = 7;
  test.check();

  test.plan.shape.resident = false;
  test.plan.task_length = cuda::kMaxTaskLength;
  test.plan.split_into(51);
  test.check();
}

TEMPLATE_TEST_CASE("GPU: MSM of equal and opposite points and the identity", "[small]", G1Affine,
                   G2Affine) {
  Case<TestType> test(500, GENERATE(1U, 2U, 9U));
  test.plan.split_into(40);
  test.plan.batch_threads = GENERATE(0U, kBatch<TestType>);
  test.check();
  CHECK(test.added_in_affine_form == (test.plan.batch_threads != 0));
}

TEMPLATE_TEST_CASE("GPU: MSM of one repeated scalar", "[small]", G1Affine, G2Affine) {
  Case<TestType> test(1000, 1000);
  test.plan.split_into(37);
  test.plan.task_length = 12;
  test.plan.batch_threads = kBatch<TestType>;
  std::ranges::fill(test.scalars, GENERATE_REF(kZero, kOne, -kOne, Fr{test.scalars[0]}));
  test.check();
}

TEMPLATE_TEST_CASE("GPU: MSM whose buckets are added in strips", "[small]", G1Affine, G2Affine) {
  // With few distinct bases, equal and opposite buckets meet in a strip.
  Case<TestType> test(900, GENERATE(900U, 2U));
  test.plan.split_into(28);
  test.plan.batch_threads = kBatch<TestType>;
  test.plan.by_strips = true;
  test.plan.task_length = 6;
  test.plan.shape.resident = test.plan.fp64;
  test.check();
  std::ranges::fill(test.scalars, Fr{test.scalars[0]});
  test.check();
}

TEST_CASE("GPU: MSM whose first bases are on the card", "[small]") {
  Case<G1Affine> test(350, 350);
  test.plan.split_into(51);
  test.plan.chunk_terms = 64;
  test.plan.shape.resident = false;
  for (const unsigned head_count : {63, 64, 200, 320, 350}) {
    CAPTURE(head_count);
    test.head_count = head_count;
    test.check();
  }
}

TEST_CASE("GPU: MSM with zero scalars", "[small]") {
  Case<G1Affine> test(700, 700);
  test.plan.split_into(40);
  test.plan.chunk_terms = 256;
  test.plan.batch_threads = GENERATE(0U, kBatch<G1Affine>);
  test.plan.shape.resident = GENERATE(false, true);
  test.check();
  for (std::size_t i = 0; i < test.scalars.size(); ++i) {
    if (i % 3 == 0 || i / 256 == 1) test.scalars[i] = kZero;
  }
  test.check();
  std::ranges::fill(test.scalars, kZero);
  test.check();
}

TEST_CASE("GPU: MSM whose terms form several bands", "[small]") {
  constexpr unsigned kBand = cuda::kTileEntries;
  Case<G1Affine> test((4 * kBand) + 100, 1000);
  test.plan.split_into(19);
  test.plan.log_band = std::countr_zero(kBand);
  // The second and third bands have no entries, and most bins lack some other.
  for (std::size_t i = 0; i < test.scalars.size(); ++i) {
    const bool at_edge = i % kBand == 0 || i % kBand == kBand - 1;
    if (i / kBand == 1 || i / kBand == 2 || (i % 97 != 0 && !at_edge)) test.scalars[i] = kZero;
  }
  test.check();
}

TEST_CASE("GPU: MSM of scalars at the edges of their windows") {
  const Fr half = inverse(from_integer(2));
  std::vector<Fr> edges{half, -half, half + kOne, -half - kOne};
  for (unsigned bit = 0; bit < 255; ++bit) {
    const Fr edge = power(from_integer(2), bit);
    edges.insert(edges.end(), {edge, edge - kOne, edge + kOne, -edge});
  }
  Case<G1Affine> test(edges.size(), edges.size());
  test.scalars = edges;
  for (unsigned windows = emulated() ? 19 : 12; windows <= 85; windows += emulated() ? 33 : 1) {
    test.plan.split_into(windows);
    test.check();
  }
}

TEST_CASE("GPU: MSM whose affine additions take several launches") {
  // A launch covers 2^17 entries in G2 on a plan for one multiprocessor.
  Case<G2Affine> test(7200, 7200);
  test.plan.split_into(42);
  test.plan.task_length = 60;
  test.plan.batch_threads = 3 * kBatch<G2Affine>;
  REQUIRE(test.plan.entries() > (2U << 17));
  test.check();
  CHECK(test.added_in_affine_form);
}

TEMPLATE_TEST_CASE("GPU: sums over planes", "[small]", G1Affine, G2Affine) {
  constexpr unsigned kWords = 600;  // Over two tiles of digits.
  Case<TestType> test(kWords * 32, 1000);
  const unsigned planes = GENERATE(1U, 5U, 13U);
  test.plan.shape.planes = test.plan.log_row = planes;
  test.plan.task_length = 6;
  test.plan.batch_threads = kBatch<TestType>;
  test.plan.log_band = std::countr_zero(cuda::kTileEntries);

  std::vector<cuda::u32> bits(planes * kWords);
  for (auto& word : bits) word = static_cast<cuda::u32>(setup::random_scalar(test.random).l[0]);
  std::vector<cuda::u32> ranks(kWords + 1);
  for (unsigned i = 0; i <= kWords; ++i) ranks[i] = 32 * i;
  const std::array buffers{pinned_copy(bits), pinned_copy(std::vector(kWords, ~0U)),
                           pinned_copy(ranks)};
  test.run({.count = kWords * 32,
            .variables = {buffers[1].template data<cuda::u32>(),
                          buffers[2].template data<cuda::u32>(), kWords},
            .planes = buffers[0].template data<cuda::u32>(),
            .plane_count = planes});
  CHECK(test.added_in_affine_form);

  for (unsigned plane = 0; plane < planes; ++plane) {
    Fr expected{};
    for (unsigned i = 0; i < kWords * 32; ++i) {
      if (((bits[(plane * kWords) + (i / 32)] >> (i % 32)) & 1) != 0) {
        expected = expected + test.logarithms[i];
      }
    }
    CHECK(test.is_multiple(test.msm.template plane_sum<Point<TestType>>(plane), expected));
  }
}
