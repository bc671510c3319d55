#include "prover/filecoin/vanilla/tree.h"

#include <algorithm>

#include "prover/filecoin/hash/hashes.h"
#include "prover/filecoin/hash/simd.h"
#include "prover/parallel.h"

namespace sealant::filecoin {

std::vector<Level> Tree::levels() const {
  std::vector<Level> list;
  for (Level level{}; level.first_bit < log_leaves; level.first_bit += level.bits) {
    level.bits = holds_data || log_leaves - level.first_bit < 3 ? 1 : 3;
    list.push_back(level);
    level.first_sibling += level.siblings();
  }
  return list;
}

std::size_t Tree::siblings() const {
  return holds_data ? log_leaves : (log_leaves / 3 * 7) + (log_leaves % 3);
}

unsigned Tree::levels_apart() const { return holds_data || log_leaves < 30 ? 0 : log_leaves - 29; }

std::vector<Fr> Tree::hash_each(const Level& level, std::span<const Fr> children) const {
  if (!holds_data) return poseidon_each(poseidon_of_arity(level.arity()), children);
  std::vector<Fr> parents;
  for (std::size_t i = 0; i < children.size(); i += 2) {
    parents.push_back(Message(children[i], children[i + 1]).sha256_element());
  }
  return parents;
}

std::vector<Fr> roots_reached(const Tree& tree, std::span<const MerklePath* const> paths) {
  const std::vector<Level> levels = tree.levels();
  std::vector<Fr> nodes(paths.size());
  prover::parallel_ranges(paths.size(), kSimdWays, [&](std::size_t begin, std::size_t end) {
    for (std::size_t i = begin; i < end; ++i) nodes[i] = paths[i]->leaf;
    std::vector<Fr> children;
    for (const Level& level : levels) {
      children.clear();
      for (std::size_t i = begin; i < end; ++i) {
        const Fr* siblings = &paths[i]->siblings[level.first_sibling];
        const Fr* split = siblings + level.index_of(paths[i]->position);
        children.insert(children.end(), siblings, split);
        children.push_back(nodes[i]);
        children.insert(children.end(), split, siblings + level.siblings());
      }
      std::ranges::copy(tree.hash_each(level, children), &nodes[begin]);
    }
  });
  return nodes;
}

}  // namespace sealant::filecoin
