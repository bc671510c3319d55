#include "prover/prepared/fold.h"

#include <algorithm>
#include <vector>

#include "prover/field.h"
#include "prover/group.h"
#include "prover/parallel.h"

namespace sealant::prover::prepared {
namespace {

/// The variables that one task reads from the file, adds to, and writes back.
constexpr std::uint32_t kGroupVariables = 1 << 12;
constexpr std::size_t kCopiedAtOnce = 1 << 20;
/// Bounds the memory of the stretches that are listed side by side.
constexpr std::size_t kRowsAtOnce = 1 << 25;

struct Addend {
  std::uint32_t variable;
  std::uint32_t index : 30;  ///< Of a row, or of a product.
  std::uint32_t is_product : 1;
  std::uint32_t negated : 1;
};

/// What one stretch of rows adds to which variable. Most coefficients are 1 or 2, or their
/// negatives. The other terms need a product.
struct Addends {
  std::vector<Addend> by_variable;
  std::vector<std::uint32_t> product_rows;
  std::vector<Fr> product_factors;
};

Addends list_addends(const CircuitRows& circuit, std::size_t stretch) {
  const std::array<Fr, 4> small = {kOne, -kOne, kOne + kOne, -(kOne + kOne)};
  constexpr std::uint32_t kIndexMask = (1U << 30) - 1;
  Addends all;
  circuit.visit_c(stretch, [&](std::uint32_t row, std::uint32_t variable, const Fr& coefficient) {
    const auto found =
        std::ranges::find_if(small, [&](const Fr& each) { return each == coefficient; }) -
        small.begin();
    if (found < std::ssize(small)) {
      all.by_variable.insert(all.by_variable.end(), 1 + (found / 2),
                             {variable, row & kIndexMask, 0, found % 2 != 0});
    } else {
      all.by_variable.push_back(
          {variable, static_cast<std::uint32_t>(all.product_rows.size()) & kIndexMask, 1, 0});
      all.product_rows.push_back(row);
      all.product_factors.push_back(coefficient);
    }
  });
  std::ranges::sort(all.by_variable, {}, &Addend::variable);
  return all;
}

std::vector<std::span<const Addend>> split_into_groups(std::span<const Addend> rest) {
  std::vector<std::span<const Addend>> groups;
  while (!rest.empty()) {
    const std::uint32_t end = rest.front().variable + kGroupVariables;
    groups.emplace_back(rest.begin(), std::ranges::lower_bound(rest, end, {}, &Addend::variable));
    rest = rest.subspan(groups.back().size());
  }
  return groups;
}

void add_group(std::span<const Addend> addends, std::span<const G1Affine> for_c,
               std::span<const G1Affine> products, const PartialFile& file) {
  const std::uint32_t first = addends.front().variable;
  std::vector<G1Affine> points(addends.back().variable + 1 - first);
  file.read(Query::l, first, points);
  std::vector<G1> sums(points.size());
  std::ranges::transform(points, sums.begin(),
                         [](const G1Affine& point) { return jacobian(point); });
  for (const Addend& addend : addends) {
    G1Affine point = (addend.is_product != 0 ? products : for_c)[addend.index];
    blst_fp_cneg(&point.y, &point.y, addend.negated != 0);
    G1& sum = sums[addend.variable - first];
    blst_p1_add_or_double_affine(&sum, &sum, &point);
  }
  to_affine(sums, points);
  file.write(Query::l, first, points);
}

void copy_l(const ParamsFile& source, const PartialFile& file, const Checkpoint& checkpoint) {
  std::vector<G1Affine> points(source.sizes.ic);
  file.write(Query::l, 0, points);
  for (std::size_t first = 0; first < source.sizes.l; first += kCopiedAtOnce) {
    checkpoint(0);
    points.resize(std::min(kCopiedAtOnce, source.sizes.l - first));
    source.read(Query::l, first, std::span(points));
    file.write(Query::l, source.sizes.ic + first, points);
  }
}

void add_stretch(const Addends& addends, std::span<const G1Affine> for_c, PointWork& work,
                 const PartialFile& file, const Checkpoint& checkpoint) {
  std::vector<G1Affine> products(addends.product_rows.size());
  std::ranges::transform(addends.product_rows, products.begin(),
                         [&](std::uint32_t row) { return for_c[row]; });
  work.multiply(products, [&](std::size_t i) { return addends.product_factors[i]; }, checkpoint);

  const auto groups = split_into_groups(addends.by_variable);
  const std::size_t round = 4 * thread_count();
  for (std::size_t first = 0; first < groups.size(); first += round) {
    checkpoint(0);
    parallel_for(std::min(round, groups.size() - first),
                 [&](std::size_t i) { add_group(groups[first + i], for_c, products, file); });
  }
}

}  // namespace

void fold_c(const ParamsFile& source, const CircuitRows& circuit, std::span<const G1Affine> for_c,
            PointWork& work, const PartialFile& file, const Checkpoint& checkpoint) {
  copy_l(source, file, checkpoint);
  const std::size_t at_once =
      std::clamp<std::size_t>(kRowsAtOnce * circuit.stretches / circuit.rows, 1, thread_count());
  for (std::size_t first = 0; first < circuit.stretches; first += at_once) {
    const Checkpoint here = [&](double /*done*/) {
      checkpoint(static_cast<double>(first) / static_cast<double>(circuit.stretches));
    };
    here(0);
    std::vector<Addends> listed(std::min(at_once, circuit.stretches - first));
    parallel_for(listed.size(),
                 [&](std::size_t i) { listed[i] = list_addends(circuit, first + i); });
    for (const Addends& addends : listed) add_stretch(addends, for_c, work, file, here);
  }
}

}  // namespace sealant::prover::prepared
