#include "prover/values.h"

#include <algorithm>

namespace sealant::prover {

void unpack(witness::Vector vector, const witness::Block& block, std::span<Fr> out) {
  witness::unpack(vector, block, {reinterpret_cast<witness::Scalar*>(out.data()), out.size()});
}

std::vector<Fr> read_values(const witness::View& view, witness::Vector vector, std::size_t begin,
                            std::size_t end) {
  std::vector<Fr> values;
  values.reserve(end - begin);
  std::vector<Fr> whole;
  const auto blocks = view.blocks(vector);
  auto block = std::ranges::partition_point(
      blocks, [begin](const witness::Block& b) { return b.first + b.count <= begin; });
  for (; block != blocks.end() && block->first < end; ++block) {
    whole.resize(block->count);
    unpack(vector, *block, whole);
    const std::size_t from = std::max<std::size_t>(begin, block->first) - block->first;
    const std::size_t to = std::min(end - block->first, whole.size());
    values.insert(values.end(), whole.data() + from, whole.data() + to);
  }
  return values;
}

/// Without the instruction, which every processor since 2008 has, it is several times as slow.
[[gnu::target("popcnt")]] std::size_t count_bits(std::span<const std::uint64_t> words) {
  std::size_t count = 0;
  for (const std::uint64_t word : words) count += __builtin_popcountll(word);
  return count;
}

}  // namespace sealant::prover
