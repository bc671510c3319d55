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

  SEALANT_INLINE void operator()(u32 number) const {
    Fr product = Fr::one();
    for (u32 bit = 0; (number >> bit) != 0; ++bit) {
      if (((number >> bit) & 1) != 0) product = product * roots[first_root + bit];
    }
    store(table + number, product);
  }
};

/// The passes of a transform, lowest stages first. The lowest works on contiguous tiles; the others
/// keep at least four columns, so that they read whole lines.
std::vector<Pass> passes(const Twiddles& twiddles, Fr* values) {
  u32 done = std::min(twiddles.log_domain, kLogTile);
  std::vector<Pass> all{{twiddles, values, 0, done, 0}};
  for (u32 left = divide_up(twiddles.log_domain - done, kLogTile - 2); left > 0; --left) {
    // Stages are cheapest in pairs.
    const u32 rest = twiddles.log_domain - done;
    const u32 stages = std::min(rest, round_up(divide_up(rest, left), 2U));
    all.push_back({twiddles, values, done, stages, kLogTile - stages});
    done += stages;
  }
  return all;
}

template <class Kernel>
void run(Lane& lane, const Kernel& pass) {
  launch_blocks(lane.compute, 1U << (pass.twiddles.log_domain - pass.stages - pass.log_columns),
                pass);
}

/// Runs all of an interpolation but its last pass.
void descend(Lane& lane, std::vector<Pass> all, Transform transform) {
  for (; all.size() > 1; all.pop_back()) {
    all.back().before = transform;
    run(lane, all.back());
  }
}

/// Interpolates and evaluates again, turning round inside the lowest pass. Returns the highest
/// pass, which has yet to run.
Pass descend_and_climb(Lane& lane, std::vector<Pass> all) {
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
  ComputeTwiddles kernel{{}, {}, 0, twiddles.table};
  for (u32 i = 0; i < twiddles.log_domain; ++i) {
    kernel.roots[i] = in_montgomery_form(prover::root_of_unity(i + 2));
  }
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
  const std::vector<Pass> all = passes(twiddles, values);
  descend(lane, all, Transform::interpolate);
  lane.step();
  for (const Pass& pass : all) run(lane, DerivativePass{pass});
  lane.step();
}

void multiply_extended(Lane& lane, const Twiddles& twiddles, Fr* b, const Fr* extended_a) {
  std::vector<Pass> all = passes(twiddles, b);
  Pass turn = descend_and_climb(lane, all);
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
  std::vector<Pass> all = passes(twiddles, c);
  descend(lane, all, Transform::interpolate);
  all[0].before = Transform::interpolate;
  all[0].subtrahends = product;
  run(lane, all[0]);
  lane.step();
}

}  // namespace sealant::cuda
