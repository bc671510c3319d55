// Groth16's sums on one card, for a stream of partitions with one SRS.
#pragma once

#include <deque>
#include <optional>

#include "cuda/backend/ones_pass.h"
#include "cuda/backend/partition_stream.h"
#include "cuda/backend/variable_sums.h"

namespace sealant::cuda {

/// Lasts for one call of the back end. When it ends, the card is idle.
class ProofSums {
 public:
  /// The card's plan is for `srs`, and its arena is large enough.
  ProofSums(CardState& card, const prover::Srs& srs);
  ~ProofSums();
  ProofSums(const ProofSums&) = delete;
  ProofSums& operator=(const ProofSums&) = delete;

  /// Brings to the card those of its resident sections that lie in host memory.
  void load_bases();
  void prove(prover::Feed& feed);

 private:
  /// A partition whose sums have begun.
  struct Held {
    const prover::Partition* partition;
    prover::QuerySums sums{};
    std::optional<u32> plane;  ///< While the pass over the ones has it.
    bool has_quotient = false;
    bool faulted = false;
  };

  void load_tables();
  const prover::Partition* take_partition();
  Held* next_without_quotient();
  void sum_variables(const prover::Partition& partition);
  void collect_variable_sums();
  void sum_quotient(Held& held);
  [[nodiscard]] u32 quotient_terms() const;
  Terms quotient_by_coefficients();
  Terms quotient_by_rows();
  void await_ones();
  void report_finished();
  void finish_after_stop();

  CardState& card_;
  Stepper& stepper_;
  const MemoryPlan& plan_;
  const prover::Srs& srs_;
  Layout layout_;
  Sections sections_;
  VariableSums variables_;
  OnesPass ones_;

  std::optional<PartitionStream> stream_;
  std::deque<Held> held_;
  bool variable_sums_pending_ = false;  ///< Of the last of `held_`.
};

}  // namespace sealant::cuda
