// From a term's number to its variable and its base.
#pragma once

#include "cuda/device/intrinsics.cuh"
#include "cuda/field/digits.cuh"
#include "cuda/msm/terms.h"

namespace sealant::cuda {

/// The set's member with `number` members before it.
SEALANT_INLINE u32 member(const RankedBits& set, u32 number) {
  const u32 index = count_below(set.ranks, set.word_count, number + 1) - 1;
  u32 word = set.words[index];
  u32 left = number - set.ranks[index];
  u32 variable = index * 32;
  SEALANT_UNROLL
  for (u32 half = 16; half > 0; half /= 2) {
    const u32 below = count_ones(word & ((1U << half) - 1));
    if (left >= below) {
      left -= below;
      word >>= half;
      variable += half;
    }
  }
  return variable;
}

/// A chunk's terms can come in any order, so they take that of their scalars.
SEALANT_INLINE u32 term_in_chunk(const Terms& terms, Chunk chunk, u32 place) {
  return terms.log_reversed != 0 ? reverse_bits(place, 31 - leading_zeros(chunk.count)) : place;
}

SEALANT_INLINE u32 variable_of(const Terms& terms, u32 term) {
  if (terms.variables.words != nullptr) return member(terms.variables, terms.first_member + term);
  return terms.log_reversed != 0 ? reverse_bits(term, terms.log_reversed) : term;
}

SEALANT_INLINE u32 base_of(const Terms& terms, u32 term, u32 variable) {
  const RankedBits& set = terms.density;
  if (set.words == nullptr) return term;
  const u32 lower_bits = (1U << (variable % 32)) - 1;
  return set.ranks[variable / 32] + count_ones(set.words[variable / 32] & lower_bits);
}

}  // namespace sealant::cuda
