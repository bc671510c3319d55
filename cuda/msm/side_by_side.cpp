#include "cuda/msm/side_by_side.h"

namespace sealant::cuda {

bool SideBySide::start(Stepper& stepper, const CardTuning& tuning, std::span<const Sum> sums,
                       std::span<std::byte> scratch) {
  const std::size_t part = scratch.size() / sums.size() / 256 * 256;
  std::vector<MsmPlan> plans;
  for (const Sum& sum : sums) {
    if (sum.terms.count > kMostTerms) return false;
    const auto plan = plan_msm(shape_of(sum.terms, sum.bases), tuning, part);
    if (!plan) return false;
    plans.push_back(*plan);
  }
  while (sides_.size() < sums.size()) sides_.emplace_back(urgent_).yields = false;

  stepper.compute.record(meeting_);
  for (std::size_t i = sums.size(); i-- > 0;) {  // G2 comes late, and has the longest tail.
    sides_[i].compute.wait_for(meeting_);
    sums[i].msm->start(sides_[i], plans[i], sums[i].terms, sums[i].bases, &scratch[i * part]);
  }
  for (std::size_t i = 0; i < sums.size(); ++i) {
    sides_[i].compute.record(meeting_);
    stepper.compute.wait_for(meeting_);
  }
  stepper.step();
  return true;
}

}  // namespace sealant::cuda
