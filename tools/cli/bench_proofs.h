// Timing whole proofs on a back end, with no agent and no files.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "cuda/benchmark.h"
#include "prover/host_memory.h"
#include "prover/setup/circuit.h"

namespace sealant::cli {

struct ProofTiming {
  prover::DeviceMemory memory;
  double upload_seconds = 0;
  /// From packed witnesses in pinned memory to all their sums, after one partition to warm up.
  double seconds = 0;
  std::map<std::string, double> phases;
  cuda::Profile profile;
};

/// A circuit's SRS, and its witnesses with the seeds from 1 up.
class ProofBench {
 public:
  ProofBench(prover::Platform& platform, const prover::setup::Circuit& circuit,
             std::uint32_t partitions);

  [[nodiscard]] std::span<const prover::Partition> partitions() const { return partitions_; }

  /// Proves some of them, and verifies every proof. Throws proof_check_failed if one is invalid.
  [[nodiscard]] ProofTiming run(std::span<const prover::Partition> partitions,
                                std::uint64_t budget_bytes, bool yielding = true) const;

 private:
  prover::Platform& platform_;
  std::shared_ptr<const prover::Srs> srs_;
  std::vector<prover::HostMemory> witnesses_;
  std::vector<prover::Pin> pins_;
  std::vector<prover::Partition> partitions_;
};

}  // namespace sealant::cli
