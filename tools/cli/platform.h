// Where the commands that compute by themselves do so.
#pragma once

#include <cstdio>
#include <memory>
#include <string>

#include "cuda/platform.h"

namespace sealant::cli {

/// `backend` is "auto", "cuda" or "cpu".
inline std::unique_ptr<prover::Platform> choose_platform(const std::string& backend) {
  if (backend == "cpu") return prover::make_cpu_platform();
  try {
    return cuda::make_platform();
  } catch (const Error& error) {
    if (backend == "cuda" || error.code() != Code::no_device) throw;
    std::fprintf(stderr,
                 "sealant: using the CPU, as there is no usable GPU (--backend cuda says why).\n");
    return prover::make_cpu_platform();
  }
}

}  // namespace sealant::cli
