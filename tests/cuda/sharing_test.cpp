// A back end beside other programs.
#include "cuda/sharing.h"

#include <bit>
#include <catch2/catch_test_macros.hpp>

#include "cuda/backend/memory_plan.h"
#include "cuda/platform.h"
#include "prover/filecoin/facts.h"
#include "prover/setup/setup.h"
#include "prover/setup/synthetic.h"

namespace sealant::cuda {

TEST_CASE("GPU sharing: each of Filecoin's circuits has a plan in the least share") {
  for (const filecoin::Kind kind : filecoin::kKinds) {
    const filecoin::CircuitCounts counts = filecoin::counts_at_32gib(kind);
    prover::SrsSizes sizes{counts.inputs, std::bit_ceil(counts.rows) - 1, counts.aux,
                           counts.inputs + counts.a_aux, counts.b_inputs + counts.b_aux};
    const bool winning = kind == filecoin::Kind::winning;
    CHECK(smallest_plan(sizes).bytes() <= (winning ? kLeastUrgentBytes : kEveryProofBytes));
    // At 64 GiB the domain is the same, and there are at most as many variables as it has rows.
    sizes.l = sizes.a = sizes.h;
    CHECK(smallest_plan(sizes).bytes() <= (winning ? kLeastUrgentBytes : kEveryProofBytes));
  }
}

TEST_CASE("GPU sharing: only the urgent back end keeps its memory when it forgets") {
  using namespace prover::setup;
  const auto platform = make_platform();
  const auto srs = make_srs(synthetic_circuit(scaled(filecoin_shape("porep"), 7)), *platform);
  for (const bool urgent : {false, true}) {
    const auto backend = platform->open({.budget_bytes = 8 * kMiB, .urgent = urgent});
    for (int round = 0; round < 2; ++round) {
      backend->make_resident(*srs);
      CHECK(backend->memory().allocated_bytes > 0);
      backend->forget();
      CHECK(backend->memory().allocated_bytes == (urgent ? 8 * kMiB : 0));
    }
  }
}

}  // namespace sealant::cuda
