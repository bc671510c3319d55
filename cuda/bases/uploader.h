// Brings an SRS's points from its store to the card, on threads of its own, so that a wait for the
// disk holds up no arithmetic.
//
// Those threads only copy. Points are decoded in the stepper's own stream: a kernel in any other
// would wait behind each of the sums' long launches.
#pragma once

#include <atomic>
#include <future>
#include <optional>
#include <span>
#include <vector>

#include "cuda/device/stepper.h"
#include "prover/bases/store.h"

namespace sealant::cuda {

/// What a back end's uploaders share.
struct UploadRoute {
  const Card& card;
  Stepper& stepper;
  prover::BaseStore& store;
  bool fp64;
  /// Pinned, with a word for each piece. It is not zero once a point of that piece did not decode.
  u32* bad_pieces;
};

struct Upload {
  prover::BaseRange range;
  std::byte* target = nullptr;
  /// The parts that are still the file's uncompressed points.
  std::shared_future<std::vector<prover::BaseRange>> copied;

  [[nodiscard]] bool arrived() const {
    return copied.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
  }
};

/// For the back end's thread.
class Uploader {
 public:
  explicit Uploader(const UploadRoute& route) : route_(route), cursor_(route.store) {}
  Uploader(const Uploader&) = delete;
  Uploader& operator=(const Uploader&) = delete;
  ~Uploader() { cancel(); }

  /// Has the store read ahead.
  void expect(std::span<const prover::BaseRange> ranges) { cursor_.expect(ranges); }
  /// Copies after the earlier uploads, once the work queued so far has left `target`.
  Upload start(const prover::BaseRange& range, std::byte* target);
  /// Waits a moment, as Stepper::poll does.
  bool poll(const Upload& upload) { return route_.stepper.poll(upload.copied, waits_for_disk_); }
  /// Waits for the copy, and queues what puts the points in the card's form. Throws as the store
  /// does.
  void complete(const Upload& upload);
  /// Abandons the uploads under way. Afterwards none writes to its target.
  void cancel();

 private:
  std::vector<prover::BaseRange> copy(prover::BaseRange range, std::byte* target);

  UploadRoute route_;
  prover::BaseCursor cursor_;
  std::optional<Stream> stream_;
  std::shared_future<std::vector<prover::BaseRange>> latest_;
  std::atomic<bool> waits_for_disk_ = false;
  std::atomic<bool> cancelled_ = false;
};

}  // namespace sealant::cuda
