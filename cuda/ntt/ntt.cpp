#include "cuda/ntt/ntt.h"

#include <initializer_list>
#include <vector>

#include "cuda/field/host.h"
#include "cuda/ntt/pass.h"

namespace sealant::cuda {
namespace {

struct Task {
  Transform transform;
  Closing closing;
};

void run_pass(Stepper& stepper, const PassPlan& pass) {
  for (std::size_t i = 0; i < pass.legs.size(); ++i) {
    compute_odd_factors(stepper.compute, pass.twiddles, pass.legs[i], pass.twiddles.odd_factors[i]);
  }
  (pass.twiddles.fp64 ? launch_pass<true> : launch_pass<false>)(stepper.compute, pass);
  if (pass.legs[0].closes) stepper.step();
}

/// Runs transforms that alternate in direction. Each starts within the last pass of the one before.
void run(Stepper& stepper, const Twiddles& twiddles, Fr* values,
         std::initializer_list<Task> tasks) {
  std::vector<Leg> legs;
  std::vector<Closing> closings;
  for (const Task& task : tasks) {
    for (const Leg& leg : legs_of(task.transform, twiddles.log_domain, twiddles.log_tile)) {
      legs.push_back(leg);
      closings.push_back(task.closing);
    }
  }
  for (std::size_t first = 0; first < legs.size();) {
    const std::size_t count = first + 1 < legs.size() && legs[first + 1].opens ? 2 : 1;
    run_pass(stepper, {twiddles, values, std::span(legs).subspan(first, count),
                       std::span(closings).subspan(first, count)});
    first += count;
  }
}

}  // namespace

QuotientScales::QuotientScales(u32 log_domain) : b(Fr::one()) {
  const prover::Fr half = prover::inverse(prover::from_integer(2));
  a = as_integer(prover::power(half, (3 * log_domain) + 1));
  c = as_integer(prover::power(half, log_domain + 1));
}

void interpolate(Stepper& stepper, const Twiddles& twiddles, Fr* values) {
  run(stepper, twiddles, values, {{Transform::interpolate}});
}

void extend(Stepper& stepper, const Twiddles& twiddles, Fr* a) {
  run(stepper, twiddles, a, {{Transform::interpolate}, {Transform::evaluate_shifted}});
}

void multiply_extended(Stepper& stepper, const Twiddles& twiddles, Fr* b, const Fr* extended_a) {
  run(stepper, twiddles, b,
      {{Transform::interpolate},
       {Transform::evaluate_shifted, {.factors = extended_a}},
       {Transform::interpolate, {.unshifts = true}}});
}

void finish_quotient(Stepper& stepper, const Twiddles& twiddles, Fr* c, const Fr* product) {
  run(stepper, twiddles, c, {{Transform::interpolate, {.subtrahends = product}}});
}

Fr derivative_scale(u32 log_domain) {
  return as_integer(prover::power(prover::inverse(prover::from_integer(2)), u64{3} * log_domain));
}

void differentiate(Stepper& stepper, const Twiddles& twiddles, Fr* values) {
  run(stepper, twiddles, values, {{Transform::interpolate}, {Transform::differentiate}});
}

}  // namespace sealant::cuda
