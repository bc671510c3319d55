// What jobs and leases hold of an entry of the SRS cache. Both release themselves.
#pragma once

#include <memory>

#include "agent/context.h"
#include "agent/srs/entry.h"

namespace sealant::agent {

/// A lease's hold on an SRS, which is not evicted while there is one.
using SrsHold = std::shared_ptr<void>;

/// A job's claim on an SRS. It keeps the entry in the cache, and while wanted, has it loaded.
class SrsClaim {
 public:
  SrsClaim() = default;
  SrsClaim(SrsClaim&&) = default;
  SrsClaim& operator=(SrsClaim other) noexcept;
  ~SrsClaim();

  [[nodiscard]] SrsHandle entry() const { return entry_; }
  [[nodiscard]] bool wanted() const { return entry_->demand.contains(rank_); }
  void set_wanted(bool wanted);
  [[nodiscard]] SrsHold hold() const;

 private:
  friend class SrsCache;
  SrsClaim(std::shared_ptr<SrsEntry> entry, const Rank& rank, const Context& context);

  std::shared_ptr<SrsEntry> entry_;
  Rank rank_;
  const Context* context_ = nullptr;
};

}  // namespace sealant::agent
