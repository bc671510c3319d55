#include "prover/prepared/fold.h"

#include <algorithm>
#include <vector>

#include "prover/cpu/buckets.h"
#include "prover/field.h"
#include "prover/parallel.h"

namespace sealant::prover::prepared {
namespace {

/// The variables that one task reads from the file, adds to, and writes back.
constexpr std::uint32_t kGroupVariables = 1 << 12;
constexpr std::size_t kCopiedAtOnce = 1 << 20;
/// Bounds the memory of the stretches that are listed side by side.
constexpr std::size_t kRowsAtOnce = 1 << 25;

enum class Origin : std::uint8_t { for_c, for_b, products };

struct Addend {
  std::uint32_t variable;
  std::uint32_t index : 29;  ///< Of a row in its stretch, or of a product.
  Origin origin : 2;
  bool negated : 1;
};
static_assert(sizeof(Addend) == 8);

/// The points of one stretch, by their origin.
using Points = std::array<std::span<const G1Affine>, 3>;

const G1Affine& point_of(const Addend& addend, const Points& points) {
  return points[static_cast<std::size_t>(addend.origin)][addend.index];
}

/// What one stretch of rows adds to which variable. Most coefficients are 1 or 2, or their
/// negatives. The other terms need a product.
struct Addends {
  void add(std::span<const Term> side, Origin origin) {
    static const std::array<Fr, 4> kSmall = {kOne, -kOne, kOne + kOne, -(kOne + kOne)};
    constexpr std::uint32_t kIndexMask = (1U << 29) - 1;
    for (const Term& term : side) {
      std::vector<Addend>& group = groups[term.variable / kGroupVariables];
      const auto is_it = [&](const Fr& each) { return each == term.coefficient; };
      const auto found = std::ranges::find_if(kSmall, is_it) - kSmall.begin();
      if (found < std::ssize(kSmall)) {
        group.insert(group.end(), 1 + (found / 2),
                     Addend{term.variable, rows & kIndexMask, origin, found % 2 != 0});
      } else {
        const auto product = static_cast<std::uint32_t>(multiplied.size());
        group.push_back(Addend{term.variable, product & kIndexMask, Origin::products, false});
        multiplied.push_back(Addend{term.variable, rows & kIndexMask, origin, false});
        factors.push_back(term.coefficient);
      }
    }
  }

  std::vector<std::vector<Addend>> groups;
  std::uint32_t first_row = 0;
  std::uint32_t rows = 0;
  /// For each product.
  std::vector<Addend> multiplied;
  std::vector<Fr> factors;
};

Addends list_addends(const CircuitRows& circuit, std::size_t stretch, bool with_b) {
  Addends all;
  all.groups.resize(divide_up(std::size_t{circuit.sizes.ic} + circuit.sizes.l, kGroupVariables));
  circuit.visit(stretch, [&](const Row& row) {
    if (all.rows == 0) all.first_row = row.number;
    all.add(row.c, Origin::for_c);
    if (with_b) all.add(row.b, Origin::for_b);
    ++all.rows;
  });
  std::erase_if(all.groups, [](const auto& group) { return group.empty(); });
  return all;
}

void add_group(std::span<const Addend> addends, const Points& from, const PartialFile& file) {
  const auto [least, greatest] = std::ranges::minmax(addends, {}, &Addend::variable);
  const std::uint32_t first = least.variable;
  std::vector<G1Affine> points(greatest.variable + 1 - first);
  file.read(Query::l, first, points);
  cpu::Buckets<G1Affine> sums(points.size());
  for (std::uint32_t i = 0; i < points.size(); ++i) sums.add(i, points[i]);
  for (const Addend& addend : addends) {
    sums.add(addend.variable - first, point_of(addend, from), addend.negated);
  }
  sums.settle();
  for (std::uint32_t i = 0; i < points.size(); ++i) {
    points[i] = sums.sum(i) != nullptr ? *sums.sum(i) : G1Affine{};
  }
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
    file.flush();
  }
}

void add_stretch(const Addends& addends, PointWork& work, const PartialFile& file,
                 const Checkpoint& checkpoint) {
  const HostArray<G1Affine> for_c(addends.rows);
  file.read(Step::for_c, addends.first_row, for_c);
  checkpoint(0);
  const HostArray<G1Affine> for_b(file.header().bit_rows == 0 ? 0 : addends.rows);
  file.read(Step::for_b, addends.first_row, for_b);
  const HostArray<G1Affine> products(addends.multiplied.size());
  const Points points = {for_c, for_b, products};
  parallel_ranges(products.size(), kGroupVariables, [&](std::size_t begin, std::size_t end) {
    for (std::size_t i = begin; i < end; ++i) products[i] = point_of(addends.multiplied[i], points);
  });
  work.multiply(products, [&](std::size_t i) { return addends.factors[i]; }, checkpoint);

  const auto& groups = addends.groups;
  const std::size_t round = 4 * thread_count();
  for (std::size_t first = 0; first < groups.size(); first += round) {
    checkpoint(0);
    parallel_for(std::min(round, groups.size() - first),
                 [&](std::size_t i) { add_group(groups[first + i], points, file); });
  }
  file.flush();
}

}  // namespace

void fold(const ParamsFile& source, const CircuitRows& circuit, PointWork& work,
          const PartialFile& file, const Checkpoint& checkpoint) {
  copy_l(source, file, checkpoint);
  const std::size_t at_once =
      std::clamp<std::size_t>(kRowsAtOnce * circuit.stretches / circuit.rows, 1, thread_count());
  for (std::size_t first = 0; first < circuit.stretches; first += at_once) {
    const Checkpoint here = [&](double /*done*/) {
      checkpoint(static_cast<double>(first) / static_cast<double>(circuit.stretches));
    };
    here(0);
    std::vector<Addends> listed(std::min(at_once, circuit.stretches - first));
    parallel_for(listed.size(), [&](std::size_t i) {
      listed[i] = list_addends(circuit, first + i, file.header().bit_rows != 0);
    });
    for (const Addends& addends : listed) add_stretch(addends, work, file, here);
  }
}

}  // namespace sealant::prover::prepared
