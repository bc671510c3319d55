// What a device does for a proof: the sums over the SRS. Blinding and checking stay on the host.
#pragma once

#include <cstdint>
#include <memory>
#include <span>

#include "io/base/error.h"
#include "prover/curve.h"
#include "prover/partition.h"
#include "prover/srs.h"

namespace sealant::prover {

/// A witness's multi-scalar products with the SRS's queries.
struct QuerySums {
  G1 a;
  G1 b_g1;
  G2 b_g2;
  G1 h_and_l;  ///< H + L: both go into C.
};

enum class Phase : std::uint8_t {
  bases,        ///< Bringing the SRS to the device.
  disk,         ///< Waiting for the SRS to be read.
  upload,       ///< Bringing the witness to the device and expanding it.
  witness_msm,  ///< L, A and B over values other than bits.
  ntt,          ///< The quotient h.
  h_msm,
  bit_sums,  ///< L, A and B over the ones, for a batch of partitions at once.
};

/// The caller's side of Backend::prove. Called on the proving thread only.
class Feed {
 public:
  virtual ~Feed() = default;

  /// Another partition for the same SRS, or null if none is ready now. Never waits: a back end
  /// holds results back to share work only while it is given more. It may ask early, to upload
  /// ahead, and again after a null. The partition must live until it is reported or prove() ends.
  virtual const Partition* next() = 0;
  /// The same, long before the back end has time for it. It asks so that the partition can share a
  /// pass over the bases. A feed with several back ends gives each its share.
  virtual const Partition* next_early() { return next(); }

  /// Called between short steps. It may wait, to leave the device to more urgent work. On false,
  /// the back end drops the partition in hand and any taken ahead, unreported; it completes those
  /// that only await their bit sums, unless the disk holds those up, and returns.
  virtual bool checkpoint() { return true; }

  /// The device works on `phase` of these partitions from now until the next call, their report,
  /// or the end of prove().
  virtual void entered(Phase /*phase*/, std::span<const Partition* const> /*partitions*/) {}

  /// The back end no longer reads this partition's witness, and holds its report back.
  virtual void witness_read(const Partition& /*partition*/) {}

  /// The two reports. After either, the back end no longer reads the partition. Keep them short:
  /// the device idles meanwhile.
  virtual void finished(const Partition& partition, const QuerySums& sums) = 0;
  virtual void failed(const Partition& partition, const Error& error) = 0;
};

struct DeviceMemory {
  std::uint64_t budget_bytes = 0;
  std::uint64_t allocated_bytes = 0;
  std::uint64_t resident_bases_bytes = 0;
};

/// Used by one thread at a time, except for the const methods.
class Backend {
 public:
  virtual ~Backend() = default;

  /// The smallest budget under which this SRS can be proved; zero on the CPU.
  [[nodiscard]] virtual std::uint64_t minimum_budget(const SrsSizes& sizes) const = 0;
  [[nodiscard]] virtual DeviceMemory memory() const = 0;

  /// Plans memory for `srs` and brings to the device what fits and lies in host memory, in place of
  /// the previous SRS. prove() does this itself when needed. The back end keeps no reference to
  /// `srs`.
  virtual void make_resident(const Srs& srs) = 0;
  /// Drops whatever the device holds of any SRS, so that the next use uploads it anew.
  virtual void forget() = 0;

  /// Proves the feed's partitions until it has no more or asks to stop. A bad witness fails only
  /// its partition. Throws out_of_memory, device_failed or device_lost, or what the SRS's store
  /// throws, and then leaves the partitions in hand unreported.
  virtual void prove(const Srs& srs, Feed& feed) = 0;
};

}  // namespace sealant::prover
