#include "cuda/bases/staging.h"

#include <algorithm>

#include "cuda/msm/card_form.h"

namespace sealant::cuda {

void Staging::request(Stepper& stepper, bool fp64, const Terms& terms, const Bases& bases,
                      Chunk chunk, std::byte* target) {
  Request& request = requests_[requested_++ % 2];
  request.uploader = bases.uploader;
  const bool gathered = terms.density.words != nullptr;
  // H has one base fewer than there are terms.
  const u32 count = gathered ? chunk.count : std::min(chunk.count, bases.count() - chunk.first);
  if (bases.uploader != nullptr) {
    request.upload = bases.uploader->start({bases.range.query, chunk.first, count}, target);
    return;
  }
  stepper.compute.record(target_free_);
  stepper.bases.wait_for(target_free_);
  if (gathered) {
    gather_bases(stepper.bases, terms, bases, chunk, target);
  } else {
    const std::size_t point = prover::point_bytes(bases.group);
    stepper.bases.copy(target, bases.host.data() + (chunk.first * point), count * point);
  }
  to_card_form(stepper.bases, fp64, bases.group, target, count);
  stepper.bases.record(request.staged);
}

void Staging::await(Stepper& stepper) {
  Request& request = requests_[awaited_++ % 2];
  if (request.uploader != nullptr) {
    request.uploader->complete(std::exchange(request.upload, {}));
  } else {
    stepper.compute.wait_for(request.staged);
  }
}

}  // namespace sealant::cuda
