#include "prover/filecoin/plan.h"

#include <mutex>

#include "prover/filecoin/circuits/circuit.h"
#include "prover/filecoin/system/structure.h"
#include "prover/parallel.h"
#include "prover/values.h"

namespace sealant::filecoin {
namespace {

using Density = std::vector<std::uint64_t>;

/// Notes which variables stand on the sides a and b.
class DensitySink : public RowSink {
 public:
  explicit DensitySink(Plan& plan) : plan_(plan) {}

  void take(const std::array<std::span<const Term>, 3>& sides) override {
    for (const Term& term : sides[0]) {
      if (term.variable < kInputFlag) set(plan_.a_aux, term.variable);
    }
    for (const Term& term : sides[1]) {
      set(term.variable < kInputFlag ? plan_.b_aux : plan_.b_input, term.variable & ~kInputFlag);
    }
  }

 private:
  static void set(Density& density, std::uint32_t index) {
    if (index / 64 >= density.size()) density.resize((index / 32) + 1);
    density[index / 64] |= std::uint64_t{1} << (index % 64);
  }

  Plan& plan_;
};

/// Copies the first unit's bits, which follow the head's, to the other units.
void repeat_unit(Density& density, std::size_t head, std::size_t unit, std::size_t units) {
  const std::size_t words = prover::divide_up(head + (unit * units), 64);
  density.resize(words + 1);
  Density pattern(prover::divide_up(unit, 64));
  for (std::size_t i = 0; i < unit; ++i) {
    pattern[i / 64] |= std::uint64_t{prover::bit_at(density, head + i)} << (i % 64);
  }
  for (std::size_t copy = 1; copy < units; ++copy) {
    const std::size_t first = head + (copy * unit);
    for (std::size_t at = first / 64; const std::uint64_t bits : pattern) {
      density[at++] |= bits << (first % 64);
      density[at] |= bits >> 1 >> (63 - (first % 64));
    }
  }
  density.resize(words);
}

Plan make_plan(const Circuit& circuit) {
  Plan plan;
  visit_circuit(circuit, blank_proofs(circuit), 0, [&](const auto& blank) {
    DensitySink sink(plan);
    Structure structure(sink, {.inputs = 1});
    const auto head = blank.head(structure);
    plan.head = structure.counts();
    blank.unit(structure, head, 0);
    const witness::Shape end = structure.counts();
    plan.unit = {end.rows - plan.head.rows, end.inputs - plan.head.inputs, end.aux - plan.head.aux};
    plan.units = blank.units();
    plan.parts = structure.parts().empty() ? std::vector{plan.head} : structure.parts();
  });
  repeat_unit(plan.a_aux, plan.head.aux, plan.unit.aux, plan.units);
  repeat_unit(plan.b_input, plan.head.inputs, plan.unit.inputs, plan.units);
  repeat_unit(plan.b_aux, plan.head.aux, plan.unit.aux, plan.units);
  return plan;
}

}  // namespace

CircuitCounts Plan::counts() const {
  const auto count = [](const Density& bits) { return std::uint32_t(prover::count_bits(bits)); };
  const auto [rows, inputs, aux] = shape();
  return {rows, inputs, aux, count(a_aux), count(b_input), count(b_aux)};
}

const Plan& plan_of(const Circuit& circuit) {
  // A flag for each circuit, so that a PoSt never waits for a seal's plan.
  struct Entry {
    std::once_flag made;
    Plan plan;
  };
  static std::array<std::array<Entry, kSectorSizes.size()>, kKinds.size()> entries;
  Entry& entry = entries.at(std::size_t(circuit.kind) - 1).at(circuit.size - kSectorSizes.data());
  std::call_once(entry.made, [&] { entry.plan = make_plan(circuit); });
  return entry.plan;
}

}  // namespace sealant::filecoin
