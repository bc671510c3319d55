#include "prover/filecoin/synthesis.h"

#include <algorithm>
#include <atomic>
#include <type_traits>
#include <utility>
#include <vector>

#include "prover/filecoin/circuits/circuit.h"
#include "prover/filecoin/hash/hashes.h"
#include "prover/filecoin/system/witness.h"
#include "prover/parallel.h"
#include "prover/side_by_side.h"

namespace sealant::filecoin {
namespace {

using witness::Vector;

/// The inputs, the row `input * 0 = 0` of each, and the densities.
void write_inputs_and_densities(const Plan& plan, std::span<const Fr> inputs,
                                witness::Writer& writer) {
  const witness::Shape end = plan.before(plan.units);
  const std::vector<witness::Scalar> zeros(inputs.size());
  writer.append(Vector::inputs, 0, prover::as_scalars(inputs));
  writer.append(Vector::a, end.rows, prover::as_scalars(inputs));
  writer.append(Vector::b, end.rows, zeros);
  writer.append(Vector::c, end.rows, zeros);
  writer.append_bits(Vector::a_aux_density, 0, end.aux, plan.a_aux);
  writer.append_bits(Vector::b_input_density, 0, end.inputs, plan.b_input);
  writer.append_bits(Vector::b_aux_density, 0, end.aux, plan.b_aux);
}

/// The head, and the first `units` units. Returns as synthesize() does.
template <class Field>
bool write_rows(const auto& circuit, const Plan& plan, std::size_t units, witness::Writer& writer,
                const std::stop_token& stop) {
  using System = Witness<Field>;
  System of_head(writer, {}, {}, stop);
  const auto head = circuit.head(of_head);
  std::atomic<bool> holds = std::move(of_head).finish();
  const std::size_t parts = plan.parts.size();
  prover::parallel_for(prover::divide_up(units, System::kWays) * parts, [&](std::size_t task) {
    const std::size_t first = task / parts * System::kWays;
    const std::size_t ways = std::min(System::kWays, units - first);
    const witness::Shape before = plan.before(first, task % parts);
    System system(writer, {before.aux, plan.unit.aux, ways}, {before.rows, plan.unit.rows, ways},
                  stop, task % parts);
    circuit.unit(system, head, first);
    if (!std::move(system).finish()) holds = false;
  });
  return holds;
}

bool write_partition(const Circuit& circuit, const VanillaProofs& proofs, std::uint32_t partition,
                     std::size_t units, witness::Writer& writer, const std::stop_token& stop) {
  const Plan& plan = plan_of(circuit);
  bool holds = false;
  visit_circuit(circuit, proofs, partition, [&]<class Gadgets>(const Gadgets& gadgets) {
    using Widest = std::conditional_t<Gadgets::kRunsInSimd, SimdFr, Fr>;
    holds = use_simd() ? write_rows<Widest>(gadgets, plan, units, writer, stop)
                       : write_rows<Fr>(gadgets, plan, units, writer, stop);
  });
  return holds;
}

}  // namespace

bool synthesize(const Circuit& circuit, const VanillaProofs& proofs, std::uint32_t partition,
                std::span<const Fr> inputs, witness::Writer& writer, const std::stop_token& stop) {
  const Plan& plan = plan_of(circuit);
  bool holds = false;
  prover::side_by_side(
      {[&] { holds = write_partition(circuit, proofs, partition, plan.units, writer, stop); },
       [&] { write_inputs_and_densities(plan, inputs, writer); }});
  return holds;
}

std::uint64_t count_extents(const Circuit& circuit, std::size_t extent_bytes) {
  const Plan& plan = plan_of(circuit);
  const VanillaProofs blank = blank_proofs(circuit);
  witness::ExtentWriter head({}, extent_bytes);
  write_partition(circuit, blank, 0, 0, head, {});
  witness::ExtentWriter counter({}, extent_bytes);
  write_partition(circuit, blank, 0, 1, counter, {});
  const std::uint64_t unit_bytes = counter.total_bytes() - head.total_bytes();
  // Inputs take the most room when none is small enough for a code.
  const std::vector<Fr> inputs(plan.shape().inputs, element(witness::kEscapeCode));
  write_inputs_and_densities(plan, inputs, counter);
  return counter.extents_needed((plan.units - 1) * unit_bytes);
}

}  // namespace sealant::filecoin
