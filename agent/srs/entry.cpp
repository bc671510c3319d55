#include "agent/srs/entry.h"

namespace sealant::agent {

prover::Partition SharedDensities::make_partition(const prover::SrsSizes& sizes,
                                                  witness::View witness) {
  std::unique_lock lock(mutex_);
  const std::shared_ptr<const prover::Densities> before = known_;
  lock.unlock();
  prover::Partition partition = prover::make_partition(sizes, std::move(witness), before);
  if (partition.densities == before) return partition;

  // A job's first partitions are made side by side, each with a copy of its own.
  lock.lock();
  if (known_ != before && *known_ == *partition.densities) partition.densities = known_;
  known_ = partition.densities;
  return partition;
}

}  // namespace sealant::agent
