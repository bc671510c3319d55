// What every back end must do with an SRS that is larger than the memory that it may take.
#pragma once

#include <atomic>
#include <deque>
#include <memory>
#include <vector>

#include "io/base/system.h"
#include "io/reader.h"
#include "prover/bases/store.h"
#include "prover/platform.h"
#include "prover/setup/circuit.h"
#include "tests/support/files.h"
#include "tests/support/proving.h"

namespace sealant::test {

/// A circuit's parameters in a file, read in the smallest pieces from a disk that the test
/// controls.
class StreamedCircuit {
 public:
  StreamedCircuit(prover::Platform& platform, prover::setup::Circuit made);
  ~StreamedCircuit() { stalled = false; }

  /// Opens the file anew, with this share of it allowed in memory.
  void open(double share, prover::OpenOptions options = {});
  void add_partitions(std::size_t count);
  void add_partition(prover::setup::Assignment assignment);
  /// Each partition's sums must be those that the set-up's secrets give.
  void check(const ListFeed& feed) const;
  [[nodiscard]] std::uint64_t bytes_read() const;

  std::atomic<int> reads_to_fail = 0;
  std::atomic<bool> stalled = false;

  prover::setup::Circuit circuit;
  TempDir folder;
  Fd file;
  std::shared_ptr<const prover::Srs> srs;
  std::vector<prover::setup::Assignment> assignments;
  std::deque<PinnedWitness> witnesses;
  std::vector<prover::Partition> partitions;

 private:
  prover::Platform& platform_;
};

/// Gives the back end's options for an SRS.
using OptionsFor = std::function<prover::BackendOptions(const prover::SrsSizes&)>;

void check_streaming(prover::Platform& platform, const OptionsFor& options, unsigned log_domain);
void check_read_faults(prover::Platform& platform, const OptionsFor& options, unsigned log_domain);

/// A load names a damaged point, although a card decodes most pieces only after it and its proofs.
void check_loading(prover::Platform& platform);

}  // namespace sealant::test
