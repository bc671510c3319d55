#include "prover/filecoin/circuit_rows.h"

#include <memory>

#include "prover/filecoin/circuits/circuit.h"
#include "prover/filecoin/plan.h"
#include "prover/filecoin/srs_sizes.h"
#include "prover/filecoin/system/structure.h"

namespace sealant::filecoin {
namespace {

using prover::prepared::TermSink;

class SideC : public RowSink {
 public:
  SideC(const TermSink& sink, std::uint32_t first_row, std::uint32_t inputs)
      : sink_(sink), row_(first_row), inputs_(inputs) {}

  void take(const std::array<std::span<const Term>, 3>& sides) override {
    for (const auto& [variable, coefficient] : sides[2]) {
      sink_(row_, variable < kInputFlag ? inputs_ + variable : variable - kInputFlag, coefficient);
    }
    ++row_;
  }

 private:
  const TermSink& sink_;
  std::uint32_t row_;
  std::uint32_t inputs_;
};

}  // namespace

prover::prepared::CircuitRows rows_of(const Circuit& circuit) {
  const Plan& plan = plan_of(circuit);
  const std::uint32_t inputs = plan.shape().inputs;
  prover::prepared::CircuitRows rows{srs_sizes(plan.counts()), plan.shape().rows, 1 + plan.units};

  const auto proofs = std::make_shared<const VanillaProofs>(blank_proofs(circuit));
  visit_circuit(circuit, *proofs, 0, [&](const auto& blank) {
    const auto run_head = [blank, inputs](const TermSink& sink) {
      SideC side(sink, 0, inputs);
      Structure structure(side, {.inputs = 1});
      return blank.head(structure);
    };
    const auto head = run_head([](std::uint32_t, std::uint32_t, const Fr&) {});
    // `blank` refers to the proofs.
    rows.visit_c = [&plan, proofs, blank, run_head, head, inputs](std::size_t stretch,
                                                                  const TermSink& sink) {
      if (stretch == 0) {
        run_head(sink);
        return;
      }
      const witness::Shape before = plan.before(stretch - 1);
      SideC side(sink, before.rows, inputs);
      Structure structure(side, before);
      blank.unit(structure, head, stretch - 1);
    };
  });
  return rows;
}

}  // namespace sealant::filecoin
