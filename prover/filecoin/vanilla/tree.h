// The shapes of Filecoin's Merkle trees, and paths in them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "prover/filecoin/facts.h"
#include "prover/filecoin/hash/scalars.h"

namespace sealant::filecoin {

/// One step of a path, from the leaf up.
struct Level {
  unsigned first_bit;  ///< The bits of the position that give the node's place among its siblings.
  unsigned bits;
  std::size_t first_sibling;  ///< In MerklePath::siblings.

  [[nodiscard]] std::size_t arity() const { return std::size_t{1} << bits; }
  [[nodiscard]] std::size_t siblings() const { return arity() - 1; }
  [[nodiscard]] std::size_t index_of(std::uint64_t position) const {
    return (position >> first_bit) % arity();
  }
};

struct Tree {
  /// A data tree is binary and hashes with SHA-256. The others, of a replica or its labels, hash
  /// eight nodes with Poseidon, and two where one bit of the position is left.
  bool holds_data;
  unsigned log_leaves;

  static Tree of_data(const SectorSize& size) { return {true, size.log_nodes}; }
  static Tree of_replica(const SectorSize& size) { return {false, size.log_nodes}; }

  [[nodiscard]] std::vector<Level> levels() const;
  [[nodiscard]] std::size_t siblings() const;
  /// Vanilla proofs store a large tree's top levels apart, as "sub" and "top": how many.
  [[nodiscard]] unsigned levels_apart() const;

  /// The parents of nodes that lie back to back.
  [[nodiscard]] std::vector<Fr> hash_each(const Level& level, std::span<const Fr> children) const;
};

struct MerklePath {
  Fr leaf{};
  Fr root{};
  std::uint64_t position = 0;
  std::vector<Fr> siblings;
};

/// The roots that the leaves and siblings lead to, on all cores.
std::vector<Fr> roots_reached(const Tree& tree, std::span<const MerklePath* const> paths);

}  // namespace sealant::filecoin
