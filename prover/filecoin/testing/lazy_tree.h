// A Merkle tree of any size, of which only the nodes that are asked for are ever computed.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <unordered_map>
#include <vector>

#include "prover/filecoin/vanilla/tree.h"

namespace sealant::filecoin {

class LazyTree {
 public:
  using Leaf = std::function<Fr(std::uint64_t position)>;

  /// Has leaves only at `positions`, which are sorted. A node with none of them below it is noise
  /// from `seed`, so only their paths can be opened.
  static LazyTree sparse(const Tree& tree, std::vector<std::uint64_t> positions, Leaf leaf,
                         const Fr& seed);

  /// Has every leaf. A leaf may depend only on pattern_of() its position, and on the bits of its
  /// position above the `low_bits`, so that few subtrees differ.
  static LazyTree periodic(const Tree& tree, unsigned low_bits, Leaf leaf);
  static unsigned pattern_of(std::uint64_t position);

  Fr root();
  MerklePath path(std::uint64_t position);
  /// The node over the 2^bits leaves from `index << bits` on. `bits` is where a level starts.
  Fr node(unsigned bits, std::uint64_t index);

 private:
  LazyTree(const Tree& tree, Leaf leaf);

  Tree tree_;
  std::vector<Level> levels_;
  Leaf leaf_;
  /// A node's value, if it is not the hash of its children.
  std::function<std::optional<Fr>(unsigned bits, std::uint64_t index)> noise_;
  /// Equal for nodes of one level that are equal.
  std::function<std::uint64_t(unsigned bits, std::uint64_t index)> class_of_;
  std::unordered_map<std::uint64_t, Fr> known_;
};

}  // namespace sealant::filecoin
