// Where vanilla proofs wait until the agent gets them: a PoSt's and the first seals' in memory, and
// the other seals' on the disk. The files have no names, so nothing outlives the gateway.
#pragma once

#include <cstdint>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>

#include "io/base/system.h"

namespace sealant::gateway {

class Spool {
 public:
  class File {
   public:
    void append(std::string_view bytes);
    [[nodiscard]] std::uint64_t size() const { return size_; }
    /// In the form that the agent takes. Only a file on the disk is copied for that.
    [[nodiscard]] Fd sealed() &&;

   private:
    friend Spool;

    std::shared_ptr<void> counted_;  ///< Gives its room back.
    Fd fd_;
    std::string label_;
    std::uint64_t size_ = 0;
    bool is_in_memory_ = false;
  };

  /// Throws bad_argument if no file can be made in the folder.
  explicit Spool(std::string folder);

  /// For up to `bytes` of a seal. Throws limit_exceeded if the disk has no room.
  File open(std::uint64_t bytes);
  /// For a PoSt, which depends on no disk and no seal.
  static File open_in_memory();

  [[nodiscard]] std::uint64_t disk_bytes() const;

 private:
  [[nodiscard]] File open_on_disk() const;

  const std::string folder_;
  mutable std::mutex mutex_;
  std::uint64_t memory_bytes_ = 0;
  std::uint64_t disk_bytes_ = 0;
};

}  // namespace sealant::gateway
