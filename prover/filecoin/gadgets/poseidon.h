// The Poseidon hash, with the rows of neptune's legacy circuit.
#pragma once

#include <array>
#include <cstddef>
#include <span>
#include <utility>

#include "prover/filecoin/gadgets/numbers.h"
#include "prover/filecoin/hash/poseidon_constants.h"

namespace sealant::filecoin::gadgets {

/// x^5 + key
template <class S>
Num<S> s_box(S& s, const Num<S>& x, const typename S::Constant& key) {
  const Num<S> square = multiply(s, x, x);
  const Num<S> fourth = multiply(s, square, square);
  Num<S> out = s.alloc(S::product(x, fourth) + key);
  s.enforce(x, fourth, out - key);
  return out;
}

template <class S>
Num<S> poseidon(S& s, Poseidon hash, std::span<const Num<S>> preimage) {
  using Constant = typename S::Constant;
  const PoseidonConstants<Constant>& constants = constants_of<Constant>(hash);
  const std::size_t width = constants.width;
  const Constant* key = &constants.keys[2 * width];
  std::array<Num<S>, kMaxPoseidonWidth> state;
  std::array<Num<S>, kMaxPoseidonWidth> boxed;

  const auto mix = [&](const std::vector<Constant>& matrix) {
    for (std::size_t i = 0; i < width; ++i) state[i] = dot(boxed.data(), &matrix[i * width], width);
  };
  const auto box_all = [&] {
    for (std::size_t i = 0; i < width; ++i) boxed[i] = s_box(s, allocated(s, state[i]), *key++);
  };

  // In the first round, the tag is a constant and the other cells are variables already.
  boxed[0] = S::constant(constants.first_cell);
  for (std::size_t i = 1; i < width; ++i) {
    boxed[i] = s_box(s, preimage[i - 1] + constants.keys[i], constants.keys[width + i]);
  }
  for (std::size_t round = 1; round < kFullRounds / 2; ++round) {
    mix(constants.mds);
    box_all();
  }

  mix(constants.before_partial);
  for (std::size_t round = 0; round < constants.partial_rounds; ++round) {
    const Num<S> first = s_box(s, allocated(s, state[0]), *key++);
    state[0] = first;
    state[0] = dot(state.data(), &constants.to_first_cell[round * width], width);
    for (std::size_t i = 1; i < width; ++i) {
      state[i] = add_multiple(state[i], first, constants.from_first_cell[(round * width) + i]);
    }
  }

  box_all();
  for (std::size_t round = 1; round < kFullRounds / 2; ++round) {
    mix(constants.mds);
    box_all();
  }
  return allocated(s, dot(boxed.data(), &constants.mds[width], width));
}

template <class S>
Num<S> poseidon(S& s, Poseidon hash, const Num<S>& first, const Num<S>& second) {
  return poseidon(s, hash, std::array{first, second});
}

}  // namespace sealant::filecoin::gadgets
