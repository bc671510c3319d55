// Timing the GPU's kernels. Like platform.h, it links in builds without CUDA too.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "prover/platform.h"

namespace sealant::cuda {

/// Seconds under each kernel's name.
using Profile = std::map<std::string, double>;

struct KernelTiming {
  std::string name;
  double seconds = 0;  ///< The median of three runs, after one to warm up.
  /// What the textbook count of field products would take at the card's measured rate.
  double limit_seconds = 0;
  std::string plan;
  Profile profile;
};

struct KernelReport {
  prover::Device device;
  std::string driver;
  double fp_products_per_second = 0;
  double fr_products_per_second = 0;
  /// "ntt", "msm_g1", and the skewed "msm_g1_ones" and "msm_g1_repeated".
  std::vector<KernelTiming> kernels;
};

/// Times an NTT and MSMs of 2^log_size on the first card, within `budget_bytes` (zero for all that
/// is free). Throws device_failed if a result is wrong, and no_device without a GPU.
KernelReport measure_kernels(unsigned log_size, std::uint64_t budget_bytes);

/// Makes a GPU's back end queue its work without pauses, to show what yielding costs. It then calls
/// neither Feed::checkpoint nor Feed::entered.
void stop_yielding(prover::Backend& backend);

/// Runs `work`, which uses `backend`. The profile is empty unless that is a GPU's.
Profile profile_kernels(prover::Backend& backend, const std::function<void()>& work);

}  // namespace sealant::cuda
