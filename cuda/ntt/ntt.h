// Number-theoretic transforms over Fr, in place and with no permutation: values at the powers of
// the domain's root lie in natural order, and coefficients at bit-reversed indices.
#pragma once

#include "cuda/device/stepper.h"
#include "cuda/ntt/twiddles.h"

namespace sealant::cuda {

/// From values to n times the coefficients.
void interpolate(Stepper& stepper, const Twiddles& twiddles, Fr* values);

// The quotient h = (a b - c) / (x^n - 1), in six transforms. Modulo x^n + 1 that equation reads
// a b - c = -2 h, so only a and b are evaluated, at the roots of x^n + 1.

/// What each vector is multiplied by beforehand, as a Montgomery product. These undo the
/// transforms' factors of n, halve h, and leave it as integers.
struct QuotientScales {
  explicit QuotientScales(u32 log_domain);
  Fr a, b, c;
};

/// Replaces a's values by those at the roots of x^n + 1.
void extend(Stepper& stepper, const Twiddles& twiddles, Fr* a);
/// Replaces b's values by the coefficients of a b modulo x^n + 1.
void multiply_extended(Stepper& stepper, const Twiddles& twiddles, Fr* b, const Fr* extended_a);
/// Replaces c's values by the coefficients of h.
void finish_quotient(Stepper& stepper, const Twiddles& twiddles, Fr* c, const Fr* product);

// With prepared bases, four transforms give (a Db + b Da) / n^2: see prover/prepared/prepare.h.

/// The scale of a or b that leaves the Montgomery product of its derivative and the other, which is
/// in Montgomery form, as an integer over n^2.
Fr derivative_scale(u32 log_domain);
/// From a polynomial's values to n times those of x d/dx of it.
void differentiate(Stepper& stepper, const Twiddles& twiddles, Fr* values);

}  // namespace sealant::cuda
