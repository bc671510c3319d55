#include "cuda/bases/uploader.h"

#include <utility>

#include "cuda/curve/points.h"
#include "cuda/msm/card_form.h"
#include "prover/srs.h"

namespace sealant::cuda {

using prover::BaseRange;

Upload Uploader::start(const BaseRange& range, std::byte* target) {
  if (!stream_) stream_.emplace();
  Event target_free;
  route_.stepper.compute.record(target_free);
  latest_ = std::async(std::launch::async, [=, this, earlier = latest_]() mutable {
    if (earlier.valid()) std::exchange(earlier, {}).wait();
    select(route_.card);
    target_free.await();
    return copy(range, target);
  });
  return {range, target, latest_};
}

std::vector<BaseRange> Uploader::copy(BaseRange range, std::byte* target) {
  const auto require_wanted = [this] {
    if (cancelled_) throw Error(Code::cancelled, "the upload of bases is no longer wanted");
  };
  std::vector<BaseRange> undecoded;
  while (range.count != 0) {
    require_wanted();
    const prover::PieceHandle piece = cursor_.get(range, [&] {
      waits_for_disk_ = true;
      require_wanted();
    });
    waits_for_disk_ = false;
    const BaseRange part = piece->overlap(range);
    stream_->copy(target, piece->bytes_of(part).data(), part.bytes());
    // A WinningPoSt's copies wait for all that are queued, in any stream.
    stream_->finish();
    if (!piece->decoded) undecoded.push_back(part);
    target += part.bytes();
    range = {range.query, part.end(), range.count - part.count};
  }
  return undecoded;
}

void Uploader::complete(const Upload& upload) {
  while (!poll(upload)) {
  }
  const BaseRange& range = upload.range;
  const prover::Group group = prover::group_of(range.query);
  Stream& compute = route_.stepper.compute;
  for (const BaseRange& part : upload.copied.get()) {
    const std::size_t offset = std::size_t{part.first - range.first} * point_bytes(range.query);
    decode_points(compute, group, upload.target + offset, part.count,
                  route_.bad_pieces + route_.store.grid().piece_of(part.query, part.first));
  }
  to_card_form(compute, route_.fp64, group, upload.target, range.count);
}

void Uploader::cancel() {
  cancelled_ = true;
  if (latest_.valid()) std::exchange(latest_, {}).wait();
  cancelled_ = waits_for_disk_ = false;
  cursor_.expect({});
}

}  // namespace sealant::cuda
