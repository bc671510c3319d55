#include "prover/prepared/bit_rows.h"

#include <atomic>

#include "prover/values.h"

namespace sealant::prover::prepared {
namespace {

/// A quarter of SHA-256's rows are bit rows, and hardly any of a PoSt's.
constexpr std::uint32_t kLeastOneIn = 16;

bool is_bit_row(const Row& row) {
  if (row.a.size() != 2 || row.b.size() != 1 || row.b[0].coefficient != kOne) return false;
  const bool one_is_first = row.a[0].variable == 0;
  const Term& one = row.a[one_is_first ? 0 : 1];
  const Term& x = row.a[one_is_first ? 1 : 0];
  return one.variable == 0 && one.coefficient == kOne && x.variable == row.b[0].variable &&
         x.coefficient + kOne == kZero;
}

}  // namespace

std::vector<std::uint64_t> find_bit_rows(const CircuitRows& circuit, const cpu::Steps& steps) {
  std::vector<std::uint64_t> words(divide_up(circuit.sizes.domain(), 64));
  steps.run(circuit.stretches, circuit.rows, [&](std::size_t stretch) {
    circuit.visit(stretch, [&](const Row& row) {
      if (!is_bit_row(row)) return;
      std::atomic_ref(words[row.number / 64]) |= std::uint64_t{1} << (row.number % 64);
    });
  });
  if (count_bits(words) <= circuit.rows / kLeastOneIn) return {};
  return words;
}

HostArray<Fr> differentiate_bit_rows(std::span<const std::uint64_t> bit_rows,
                                     const cpu::Quotient& transforms, const cpu::Steps& steps) {
  HostArray<Fr> values(transforms.size());
  steps.run_ranges(values.size(), [&](std::size_t begin, std::size_t end) {
    for (std::size_t i = begin; i < end; ++i) values[i] = bit_at(bit_rows, i) ? kOne : kZero;
  });
  transforms.differentiate(steps, values);
  return values;
}

}  // namespace sealant::prover::prepared
