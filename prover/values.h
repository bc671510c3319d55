// A witness's values as elements of the field.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "ipc/witness/view.h"
#include "prover/curve.h"

namespace sealant::prover {

static_assert(sizeof(Fr) == sizeof(witness::Scalar) && alignof(Fr) == alignof(witness::Scalar));

inline std::span<const witness::Scalar> as_scalars(std::span<const Fr> values) {
  return {reinterpret_cast<const witness::Scalar*>(values.data()), values.size()};
}

/// As witness::unpack.
void unpack(witness::Vector vector, const witness::Block& block, std::span<Fr> out);

/// Values `begin` to `end` of a vector, however its blocks are cut. Throws as unpack does.
std::vector<Fr> read_values(const witness::View& view, witness::Vector vector, std::size_t begin,
                            std::size_t end);

/// One bit of a density.
inline bool bit_at(std::span<const std::uint64_t> words, std::size_t index) {
  return ((words[index / 64] >> (index % 64)) & 1) != 0;
}

/// The number of set bits of a density.
std::size_t count_bits(std::span<const std::uint64_t> words);

}  // namespace sealant::prover
