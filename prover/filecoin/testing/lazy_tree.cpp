#include "prover/filecoin/testing/lazy_tree.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "prover/filecoin/hash/hashes.h"

namespace sealant::filecoin {
namespace {

constexpr unsigned kPatterns = 4;

}  // namespace

LazyTree::LazyTree(const Tree& tree, Leaf leaf)
    : tree_(tree), levels_(tree.levels()), leaf_(std::move(leaf)) {}

LazyTree LazyTree::sparse(const Tree& tree, std::vector<std::uint64_t> positions, Leaf leaf,
                          const Fr& seed) {
  LazyTree out(tree, std::move(leaf));
  out.class_of_ = [](unsigned /*bits*/, std::uint64_t index) { return index; };
  out.noise_ = [positions = std::move(positions), seed](unsigned bits, std::uint64_t index) {
    const auto next = std::ranges::lower_bound(positions, index << bits);
    if (next != positions.end() && *next >> bits == index) return std::optional<Fr>();
    return std::optional(Message(seed, bits, index).sha256_element());
  };
  return out;
}

LazyTree LazyTree::periodic(const Tree& tree, unsigned low_bits, Leaf leaf) {
  LazyTree out(tree, std::move(leaf));
  out.class_of_ = [low_bits](unsigned bits, std::uint64_t index) {
    return ((index >> (std::max(low_bits, bits) - bits)) * kPatterns) + pattern_of(index);
  };
  out.noise_ = [](unsigned /*bits*/, std::uint64_t /*index*/) { return std::optional<Fr>(); };
  return out;
}

// Two siblings always differ in it, so a path whose sides were swapped does not hold.
unsigned LazyTree::pattern_of(std::uint64_t position) {
  return std::popcount(position) % kPatterns;
}

Fr LazyTree::root() { return node(tree_.log_leaves, 0); }

MerklePath LazyTree::path(std::uint64_t position) {
  MerklePath out{node(0, position), root(), position};
  for (const Level& level : levels_) {
    const std::uint64_t own = position >> level.first_bit;
    const std::uint64_t first = own - level.index_of(position);
    for (std::uint64_t index = first; index < first + level.arity(); ++index) {
      if (index != own) out.siblings.push_back(node(level.first_bit, index));
    }
  }
  return out;
}

Fr LazyTree::node(unsigned bits, std::uint64_t index) {
  if (const std::optional<Fr> noise = noise_(bits, index)) return *noise;
  if (bits == 0) return leaf_(index);
  const std::uint64_t key = (class_of_(bits, index) * 64) + bits;
  if (const auto found = known_.find(key); found != known_.end()) return found->second;

  const Level& below = *std::ranges::find(
      levels_, bits, [](const Level& level) { return level.first_bit + level.bits; });
  std::vector<Fr> children;
  children.reserve(below.arity());
  for (std::size_t i = 0; i < below.arity(); ++i) {
    children.push_back(node(below.first_bit, (index << below.bits) + i));
  }
  return known_[key] = tree_.hash_each(below, children)[0];
}

}  // namespace sealant::filecoin
