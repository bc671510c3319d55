// Number-theoretic transforms over Fr, in place and with no permutation: values at the powers of
// the domain's root lie in natural order, and coefficients at bit-reversed indices.
#pragma once

#include <algorithm>

#include "cuda/device/carver.h"
#include "cuda/device/lane.h"
#include "cuda/field/elements.h"

namespace sealant::cuda {

/// The most stages of one pass over memory.
inline constexpr u32 kLogTile = 10;

/// Twiddle j is the product, over the bits i that are set in j, of the root of order 2^(i + 2).
/// A domain of n uses the first n. Those past the table cost a product each.
struct Twiddles {
  Twiddles() = default;
  Twiddles(Carver& memory, u32 domain_log, u32 table_log, u32 constants_log)
      : log_domain(domain_log),
        log_table(table_log),
        log_constants(constants_log),
        table(memory.take<Fr>(std::size_t{1} << table_log)),
        multiples(memory.take<Fr>(std::size_t{1} << (domain_log - table_log))),
        constants(memory.take<FrConstant>(std::size_t{1} << constants_log)) {}
  /// With constants for the two lowest passes, unless the table is small.
  Twiddles(Carver& memory, u32 domain_log, u32 table_log)
      : Twiddles(
            memory, domain_log, table_log,
            std::min(domain_log, std::clamp(table_log, kLogTile + 3, (2 * kLogTile) + 1) - 3)) {}

  u32 log_domain = 0;
  u32 log_table = 0;
  u32 log_constants = 0;
  Fr* table = nullptr;
  Fr* multiples = nullptr;  ///< Those whose index is a multiple of the table's size.
  /// The first ones again: cheaper to multiply by, and twice as much to read.
  FrConstant* constants = nullptr;
};

void compute_twiddles(Stream& stream, const Twiddles& twiddles);

/// From values to n times the coefficients.
void interpolate(Lane& lane, const Twiddles& twiddles, Fr* values);

// The quotient h = (a b - c) / (x^n - 1), in six transforms. Modulo x^n + 1 that equation reads
// a b - c = -2 h, so only a and b are evaluated, at the roots of x^n + 1.

/// What each vector is multiplied by beforehand, as a Montgomery product. These undo the
/// transforms' factors of n, halve h, and leave it as integers.
struct QuotientScales {
  explicit QuotientScales(u32 log_domain);
  Fr a, b, c;
};

/// Replaces a's values by those at the roots of x^n + 1.
void extend(Lane& lane, const Twiddles& twiddles, Fr* a);
/// Replaces b's values by the coefficients of a b modulo x^n + 1.
void multiply_extended(Lane& lane, const Twiddles& twiddles, Fr* b, const Fr* extended_a);
/// Replaces c's values by the coefficients of h.
void finish_quotient(Lane& lane, const Twiddles& twiddles, Fr* c, const Fr* product);

// With prepared bases, four transforms give (a Db + b Da) / n^2: see prover/prepared/prepare.h.

/// The scale of a or b that leaves the Montgomery product of its derivative and the other, which is
/// in Montgomery form, as an integer over n^2.
Fr derivative_scale(u32 log_domain);
/// From a polynomial's values to n / R times those of x d/dx of it, where R is Montgomery's factor.
void differentiate(Lane& lane, const Twiddles& twiddles, Fr* values);

}  // namespace sealant::cuda
