// A partition's witness in this process's own memory, with no agent.
#pragma once

#include <cstdint>
#include <vector>

#include "ipc/witness/view.h"
#include "prover/filecoin/generator.h"
#include "prover/host_memory.h"

namespace sealant::filecoin {

class PrivateWitness {
 public:
  /// Has room for any partition of the circuit. Throws out_of_memory.
  explicit PrivateWitness(const Circuit& circuit, std::size_t extent_bytes = std::size_t{64} << 20)
      : extent_bytes_(extent_bytes), memory_(extents_of(circuit, extent_bytes) * extent_bytes) {}

  /// The view lasts until the next call.
  witness::View write(const Generator& generator, std::uint32_t partition) {
    std::vector<std::byte*> starts;
    for (std::size_t at = 0; at < memory_.bytes().size(); at += extent_bytes_) {
      starts.push_back(&memory_.bytes()[at]);
    }
    witness::ExtentWriter writer(starts, extent_bytes_);
    generator.write(partition, writer);
    std::vector<witness::Extent> extents;
    extents.reserve(starts.size());
    for (std::size_t i = 0; i < starts.size(); ++i) {
      extents.emplace_back(starts[i], writer.used_bytes()[i]);
    }
    return {shape_of(generator.type().circuit), extents};
  }

 private:
  std::size_t extent_bytes_;
  prover::HostMemory memory_;
};

}  // namespace sealant::filecoin
