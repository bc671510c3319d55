#include "prover/filecoin/circuit_rows.h"

#include <memory>
#include <vector>

#include "prover/filecoin/circuits/circuit.h"
#include "prover/filecoin/plan.h"
#include "prover/filecoin/srs_sizes.h"
#include "prover/filecoin/system/structure.h"

namespace sealant::filecoin {
namespace {

namespace prepared = prover::prepared;

/// Numbers the rows, and the variables inputs first.
class Numbering : public RowSink {
 public:
  Numbering(const prepared::RowSink& sink, std::uint32_t first_row, std::uint32_t inputs)
      : sink_(sink), row_(first_row), inputs_(inputs) {}

  void take(const std::array<std::span<const Term>, 3>& sides) override {
    for (std::size_t side = 0; side < sides.size(); ++side) {
      sides_[side].clear();
      for (const auto& [variable, coefficient] : sides[side]) {
        sides_[side].push_back(
            {variable < kInputFlag ? inputs_ + variable : variable - kInputFlag, coefficient});
      }
    }
    sink_({row_++, sides_[0], sides_[1], sides_[2]});
  }

 private:
  const prepared::RowSink& sink_;
  std::uint32_t row_;
  std::uint32_t inputs_;
  std::array<std::vector<prepared::Term>, 3> sides_;
};

}  // namespace

prover::prepared::CircuitRows rows_of(const Circuit& circuit) {
  const Plan& plan = plan_of(circuit);
  const std::uint32_t inputs = plan.shape().inputs;
  prover::prepared::CircuitRows rows{srs_sizes(plan.counts()), plan.shape().rows, 1 + plan.units};

  const auto proofs = std::make_shared<const VanillaProofs>(blank_proofs(circuit));
  visit_circuit(circuit, *proofs, 0, [&](const auto& blank) {
    const auto run_head = [blank, inputs](const prepared::RowSink& sink) {
      Numbering numbering(sink, 0, inputs);
      Structure structure(numbering, {.inputs = 1});
      return blank.head(structure);
    };
    const auto head = run_head([](const prepared::Row&) {});
    // `blank` refers to the proofs.
    rows.visit = [&plan, proofs, blank, run_head, head, inputs](std::size_t stretch,
                                                                const prepared::RowSink& sink) {
      if (stretch == 0) {
        run_head(sink);
        return;
      }
      const witness::Shape before = plan.before(stretch - 1);
      Numbering numbering(sink, before.rows, inputs);
      Structure structure(numbering, before);
      blank.unit(structure, head, stretch - 1);
    };
  });
  return rows;
}

}  // namespace sealant::filecoin
