// Groth16's sums on one card, for a stream of partitions with one SRS.
#pragma once

#include <array>
#include <optional>
#include <vector>

#include "cuda/backend/partition_stream.h"

namespace sealant::cuda {

/// Lasts for one call of the back end. When it ends, the card is idle.
class ProofSums {
 public:
  /// The card's plan is for `srs`, and its arena is large enough.
  ProofSums(CardState& card, const prover::Srs& srs);
  ~ProofSums();
  ProofSums(const ProofSums&) = delete;
  ProofSums& operator=(const ProofSums&) = delete;

  /// Brings the resident part of the SRS to the card, unless it is there.
  void load_bases();
  void prove(prover::Feed& feed);

 private:
  /// A partition that lacks only the sums over its ones.
  struct Held {
    const prover::Partition* partition;
    prover::QuerySums sums;
  };

  void prove_partition(const prover::Partition& partition);
  void load_densities(const prover::Partition& partition);
  void classify_variables();
  bool start_variable_sums();
  Terms quotient_by_coefficients();
  Terms quotient_by_rows();
  prover::G1 sum_quotient(const Terms& h);
  void finish_batch();

  CardState& card_;
  Lane& lane_;
  const MemoryPlan& plan_;
  u64 srs_id_;
  bool prepared_;
  std::span<const u64> bit_rows_;
  Layout layout_;
  PerQuery<Bases> bases_;

  std::optional<PartitionStream> stream_;
  std::vector<Held> batch_;
};

}  // namespace sealant::cuda
