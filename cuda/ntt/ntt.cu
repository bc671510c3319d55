#include <algorithm>
#include <vector>

#include "cuda/field/host.h"
#include "cuda/ntt/ntt.h"
#include "cuda/ntt/pass.cuh"
#include "prover/srs.h"

namespace sealant::cuda {
namespace {

/// One twiddle per thread, from the roots that its bits name.
struct ComputeTwiddles : LightKernel {
  static constexpr const char* kName = "twiddles";

  std::array<Fr, prover::kMaxLogDomain> roots;
  u32 first_root;
  Fr* table;
  FrConstant* constants;  ///< If set, it is written in place of the table.

  SEALANT_INLINE void operator()(u32 number) const {
    Fr product = Fr::one();
    for (u32 bit = 0; (number >> bit) != 0; ++bit) {
      if (((number >> bit) & 1) != 0) product = product * roots[first_root + bit];
    }
    if (constants != nullptr) {
      constants[number] = to_constant(product);
    } else {
      store(table + number, product);
    }
  }
};

/// The passes of a transform, lowest stages first. The lowest works on contiguous tiles, and the
/// next keep at least four columns, so that they read whole lines. In the highest, two are enough:
/// the next block reads the rest of each line.
std::vector<PassPlan> passes(const Twiddles& twiddles, Fr* values) {
  std::vector<PassPlan> all{{twiddles, values, 0, std::min(twiddles.log_domain, kLogTile), 0}};
  for (u32 done = all[0].stages; done < twiddles.log_domain;) {
    u32 stages = twiddles.log_domain - done;
    if (stages >= kLogTile) {
      // Stages are cheapest in pairs.
      const u32 left = divide_up(stages - 1, kLogTile - 2);
      stages = round_up(divide_up(stages - 1, left), 2U);
    }
    all.push_back({twiddles, values, done, stages, kLogTile - stages});
    done += stages;
  }
  return all;
}

template <template <class> class Kernel = Pass>
void run(Lane& lane, const PassPlan& pass) {
  const u32 blocks = 1U << (pass.twiddles.log_domain - pass.stages - pass.log_columns);
  if (pass.first_stage + pass.stages <= pass.twiddles.log_constants) {
    launch_blocks(lane.compute, blocks, Kernel<FrConstant>{{pass}});
  } else {
    launch_blocks(lane.compute, blocks, Kernel<Fr>{{pass}});
  }
}

/// Runs all of an interpolation but its last pass.
void descend(Lane& lane, std::vector<PassPlan> all, Transform transform) {
  for (; all.size() > 1; all.pop_back()) {
    all.back().before = transform;
    run(lane, all.back());
  }
}

/// Interpolates and evaluates again, turning round inside the lowest pass. Returns the highest
/// pass, which has yet to run.
PassPlan descend_and_climb(Lane& lane, std::vector<PassPlan> all) {
  descend(lane, all, Transform::interpolate);
  lane.step();
  all[0].before = Transform::interpolate;
  all[0].after = Transform::evaluate_shifted;
  for (std::size_t i = 1; i < all.size(); ++i) {
    run(lane, all[i - 1]);
    all[i].before = Transform::evaluate_shifted;
  }
  return all.back();
}

}  // namespace

void compute_twiddles(Stream& stream, const Twiddles& twiddles) {
  ComputeTwiddles kernel{{}, {}, 0, twiddles.table, twiddles.constants};
  for (u32 i = 0; i < twiddles.log_domain; ++i) {
    kernel.roots[i] = in_montgomery_form(prover::root_of_unity(i + 2));
  }
  launch_threads(stream, 1U << twiddles.log_constants, kernel);
  kernel.constants = nullptr;
  launch_threads(stream, 1U << twiddles.log_table, kernel);
  kernel.first_root = twiddles.log_table;
  kernel.table = twiddles.multiples;
  launch_threads(stream, 1U << (twiddles.log_domain - twiddles.log_table), kernel);
}

QuotientScales::QuotientScales(u32 log_domain) : b(Fr::one()) {
  const prover::Fr half = prover::inverse(prover::from_integer(2));
  a = as_integer(prover::power(half, (3 * log_domain) + 1));
  c = as_integer(prover::power(half, log_domain + 1));
}

void interpolate(Lane& lane, const Twiddles& twiddles, Fr* values) {
  finish_quotient(lane, twiddles, values, nullptr);
}

void extend(Lane& lane, const Twiddles& twiddles, Fr* a) {
  run(lane, descend_and_climb(lane, passes(twiddles, a)));
  lane.step();
}

Fr derivative_scale(u32 log_domain) {
  return in_montgomery_form(
      prover::power(prover::inverse(prover::from_integer(2)), u64{3} * log_domain));
}

void differentiate(Lane& lane, const Twiddles& twiddles, Fr* values) {
  const std::vector<PassPlan> all = passes(twiddles, values);
  descend(lane, all, Transform::interpolate);
  lane.step();
  for (const PassPlan& pass : all) run<DerivativePass>(lane, pass);
  lane.step();
}

void multiply_extended(Lane& lane, const Twiddles& twiddles, Fr* b, const Fr* extended_a) {
  std::vector<PassPlan> all = passes(twiddles, b);
  PassPlan turn = descend_and_climb(lane, all);
  if (all.size() == 1) {
    // The only pass has already turned round once.
    run(lane, turn);
    turn = all[0];
  }
  turn.factors = extended_a;
  turn.after = Transform::interpolate_shifted;
  run(lane, turn);
  lane.step();
  for (all.pop_back(); !all.empty(); all.pop_back()) {
    all.back().before = Transform::interpolate_shifted;
    run(lane, all.back());
  }
  lane.step();
}

void finish_quotient(Lane& lane, const Twiddles& twiddles, Fr* c, const Fr* product) {
  std::vector<PassPlan> all = passes(twiddles, c);
  descend(lane, all, Transform::interpolate);
  all[0].before = Transform::interpolate;
  all[0].subtrahends = product;
  run(lane, all[0]);
  lane.step();
}

}  // namespace sealant::cuda
