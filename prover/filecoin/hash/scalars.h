// Single elements of the scalar field, with the operations that simd.h has for eight.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <optional>

#include "ipc/statement.h"
#include "prover/field.h"

namespace sealant::filecoin {

static_assert(std::endian::native == std::endian::little, "Filecoin's integers are copied as is.");

using prover::Fr;
using prover::kOne;
using prover::kZero;
using prover::Words;
// Fr is blst's type, so lookup by argument does not find these.
// NOLINTBEGIN(misc-unused-using-decls)
using prover::operator+;
using prover::operator-;
using prover::operator*;
using prover::operator==;
// NOLINTEND(misc-unused-using-decls)

inline Fr element(std::uint64_t value) { return prover::from_words({value}); }

/// Nothing for an integer that is not below the modulus.
inline std::optional<Fr> element_of(const Bytes32& bytes) {
  const auto words = std::bit_cast<Words>(bytes);
  if (!prover::is_reduced(words)) return std::nullopt;
  return prover::from_words(words);
}

inline Bytes32 bytes_of(const Fr& x) { return std::bit_cast<Bytes32>(prover::to_words(x)); }

inline Fr broadcast(const Fr& value) { return value; }

inline Fr add_multiple(const Fr& sum, const Fr& x, const Fr& factor) { return sum + (x * factor); }

/// The sum of up to 32 products, reduced once.
[[gnu::pure]] Fr dot(const Fr* x, const Fr* factors, std::size_t count);

inline Fr select(const std::int8_t* condition, const Fr& x, const Fr& y) {
  return *condition != 0 ? x : y;
}

}  // namespace sealant::filecoin
