// Handing witnesses to a back end, in any of the forms that the format allows.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <span>
#include <vector>

#include "prover/host_memory.h"
#include "prover/platform.h"
#include "prover/setup/circuit.h"

namespace sealant::test {

struct Layout {
  witness::Encoding encoding = witness::Encoding::packed;
  std::uint32_t block_values = witness::kMaxBlockValues;
  /// An extent ends with the block that takes it past this size.
  std::size_t extent_bytes = SIZE_MAX;
  /// Blocks of either encoding and of any size up to `block_values`, in no order.
  bool irregular = false;
};

/// A witness in pinned extents. Its encoder shares nothing with the product's, checks no value, and
/// leaves noise in all padding.
class PinnedWitness {
 public:
  PinnedWitness(prover::Platform& platform, const prover::setup::Assignment& assignment,
                const Layout& layout = {});

  [[nodiscard]] witness::View view() const;
  /// The payload of a vector's first block, to damage it.
  [[nodiscard]] std::span<std::byte> payload(witness::Vector vector) const;
  /// Overwrites everything, as a client does when it reuses the memory.
  void scribble() const;

 private:
  struct Extent {
    prover::HostMemory memory;
    prover::Pin pin;
  };

  witness::Shape shape_;
  std::vector<Extent> extents_;
};

/// Gives out a list of partitions and records their reports. Fails the test on a second report, or
/// on one for a partition that was not given out.
class ListFeed : public prover::Feed {
 public:
  explicit ListFeed(std::span<const prover::Partition> partitions) : partitions_(partitions) {}

  const prover::Partition* next() override;
  bool checkpoint() override {
    if (on_checkpoint) on_checkpoint();
    return checkpoints++ < checkpoints_allowed;
  }
  void entered(prover::Phase phase, std::span<const prover::Partition* const> partitions) override;
  void witness_read(const prover::Partition& partition) override {
    if (on_witness_read) on_witness_read(in_hand(partition));
  }
  void finished(const prover::Partition& partition, const prover::QuerySums& result) override;
  void failed(const prover::Partition& partition, const Error& error) override;

  std::size_t checkpoints_allowed = SIZE_MAX;
  std::function<void(std::size_t index)> on_report;
  std::function<void(std::size_t index)> on_witness_read;
  std::function<void()> on_checkpoint;

  std::size_t checkpoints = 0;
  std::vector<prover::Phase> phases;
  /// By index in the list.
  std::map<std::size_t, prover::QuerySums> sums;
  std::map<std::size_t, Error> errors;

 private:
  std::size_t in_hand(const prover::Partition& partition) const;

  std::span<const prover::Partition> partitions_;
  std::size_t given_ = 0;
};

/// A section's points, decoded, from wherever they lie.
std::vector<std::byte> bytes_of_section(const prover::Srs& srs, prover::Query query);

template <class Affine = prover::G1Affine>
std::vector<Affine> points_of(const prover::Srs& srs, prover::Query query) {
  const std::vector<std::byte> bytes = bytes_of_section(srs, query);
  const auto* first = reinterpret_cast<const Affine*>(bytes.data());
  return {first, first + (bytes.size() / sizeof(Affine))};
}

/// The sums of one partition, which must not fail.
prover::QuerySums prove_one(prover::Backend& backend, const prover::Srs& srs,
                            const prover::Partition& partition);

/// Checks each sum against the known secrets, and the proof against the verifier, blinded and with
/// r = s = 0.
void check_sums(const prover::Srs& srs, const prover::setup::Assignment& assignment,
                const prover::QuerySums& sums);

}  // namespace sealant::test
