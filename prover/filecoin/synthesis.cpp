#include "prover/filecoin/synthesis.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "prover/filecoin/circuits/circuit.h"
#include "prover/filecoin/hash/hashes.h"
#include "prover/filecoin/system/witness.h"
#include "prover/parallel.h"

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

/// The head, and the first `units` units.
template <class Field>
void write_rows(const auto& circuit, const Plan& plan, std::size_t units, witness::Writer& writer,
                const std::stop_token& stop) {
  using System = Witness<Field>;
  System of_head(writer, {}, {}, stop);
  const auto head = circuit.head(of_head);
  std::move(of_head).finish();
  prover::parallel_ranges(units, System::kWays, [&](std::size_t first, std::size_t end) {
    const witness::Shape before = plan.before(first);
    System system(writer, {before.aux, plan.unit.aux, end - first},
                  {before.rows, plan.unit.rows, end - first}, stop);
    circuit.unit(system, head, first);
    std::move(system).finish();
  });
}

void write_partition(const Circuit& circuit, const VanillaProofs& proofs, std::uint32_t partition,
                     std::size_t units, witness::Writer& writer, const std::stop_token& stop) {
  visit_circuit(circuit, proofs, partition, [&]<class Gadgets>(const Gadgets& gadgets) {
    if constexpr (Gadgets::kRunsInSimd) {
      if (use_simd()) return write_rows<SimdFr>(gadgets, plan_of(circuit), units, writer, stop);
    }
    write_rows<Fr>(gadgets, plan_of(circuit), units, writer, stop);
  });
}

}  // namespace

void synthesize(const Circuit& circuit, const VanillaProofs& proofs, std::uint32_t partition,
                std::span<const Fr> inputs, witness::Writer& writer, const std::stop_token& stop) {
  const Plan& plan = plan_of(circuit);
  write_inputs_and_densities(plan, inputs, writer);
  write_partition(circuit, proofs, partition, plan.units, writer, stop);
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
