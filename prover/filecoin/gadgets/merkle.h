// Merkle paths.
#pragma once

#include <array>
#include <cstddef>
#include <span>
#include <vector>

#include "prover/filecoin/gadgets/poseidon.h"
#include "prover/filecoin/gadgets/sha256.h"
#include "prover/filecoin/vanilla/tree.h"

namespace sealant::filecoin::gadgets {

/// A node of a data tree.
template <class S>
Num<S> data_node(S& s, const Num<S>& left, const Num<S>& right) {
  return sha256<S>(s, std::array{to_bytes(s, left), to_bytes(s, right)});
}

/// The node among its seven siblings, at the index that has these bits.
template <class S>
std::array<Num<S>, 8> insert_among_seven(S& s, const Num<S>& node, std::span<const Bit<S>> index,
                                         std::span<const Num<S>> siblings) {
  const Bit<S>& odd = index[0];
  const Bit<S>& upper_pair = index[1];
  const Bit<S>& upper_half = index[2];
  const Bit<S> first_of_half = multiply(s, S::one() - odd, S::one() - upper_pair);
  const Bit<S> last_of_half = multiply(s, odd, upper_pair);
  const auto when = [&](const Bit<S>& condition, const Num<S>& x, const Num<S>& y) {
    return pick(s, condition, x, y);
  };
  const auto& x = siblings;
  return {when(upper_half, x[0], when(first_of_half, node, x[0])),
          when(upper_half, x[1], when(upper_pair, x[1], when(odd, node, x[0]))),
          when(upper_half, x[2], when(upper_pair, when(odd, x[2], node), x[1])),
          when(upper_half, x[3], when(last_of_half, node, x[2])),
          when(upper_half, when(first_of_half, node, x[4]), x[3]),
          when(upper_half, when(upper_pair, x[5], when(odd, node, x[4])), x[4]),
          when(upper_half, when(upper_pair, when(odd, x[6], node), x[5]), x[5]),
          when(upper_half, when(last_of_half, node, x[6]), x[6])};
}

template <class S>
Num<S> parent_node(S& s, const Tree& tree, const Num<S>& node, std::span<const Bit<S>> index,
                   std::span<const Num<S>> siblings) {
  if (index.size() == 3) {
    return poseidon<S>(s, Poseidon::arity_8, insert_among_seven(s, node, index, siblings));
  }
  const Num<S> left = pick(s, index[0], siblings[0], node);
  const Num<S> right = pick(s, index[0], node, siblings[0]);
  if constexpr (S::kWays == 1) {
    if (tree.holds_data) return data_node(s, left, right);
  }
  return poseidon(s, Poseidon::arity_2, left, right);
}

/// That the leaf is under the root, at a position that becomes a public input.
template <class S>
void enforce_path(S& s, const Tree& tree, const Each<S, MerklePath>& paths, const Num<S>& leaf,
                  const Num<S>& root) {
  Num<S> node = leaf;
  std::vector<Bit<S>> position;
  std::array<Num<S>, 7> siblings;
  for (const Level& level : tree.levels()) {
    for (unsigned bit = level.first_bit; bit < level.first_bit + level.bits; ++bit) {
      const auto is_set = [&](const MerklePath& path) { return ((path.position >> bit) & 1) != 0; };
      position.push_back(private_bit(s, of_each(paths, is_set)));
    }
    for (std::size_t i = 0; i < level.siblings(); ++i) {
      const auto get = [&](const MerklePath& path) {
        return path.siblings[level.first_sibling + i];
      };
      siblings[i] = private_number(s, of_each(paths, get));
    }
    node = parent_node<S>(s, tree, node, std::span(position).last(level.bits), siblings);
  }
  publish(s, S::packed(position));
  s.expect(node, root);
  enforce_equal(s, node, root);
}

/// The same for a position and siblings that are variables already.
template <class S>
void enforce_private_path(S& s, const Tree& tree, std::span<const Bit<S>> position,
                          std::span<const Num<S>> siblings, Num<S> node, const Num<S>& root) {
  for (const Level& level : tree.levels()) {
    node = parent_node<S>(s, tree, node, position.subspan(level.first_bit, level.bits),
                          siblings.subspan(level.first_sibling));
  }
  enforce_equal(s, node, root);
}

}  // namespace sealant::filecoin::gadgets
