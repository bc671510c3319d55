// What an agent with no configuration chooses, for the agent and for the tools that foresee it.
#pragma once

#include <algorithm>
#include <cstdint>

#include "io/base/units.h"

namespace sealant::ipc {

/// Where Filecoin's software keeps its parameters, unless the variable names another folder.
inline constexpr const char* kFilecoinParamsDir = "/var/tmp/filecoin-proof-parameters";
inline constexpr const char* kFilecoinParamsVariable = "FIL_PROOFS_PARAMETER_CACHE";

/// One WindowPoSt partition of a 32 GiB sector, and the WinningPoSt reserve.
inline constexpr std::uint64_t kFullPoolBytes = 252 * 64 * kMiB;

/// The rest of this much memory is for the process itself, the driver and the page cache.
constexpr std::uint64_t default_budget(std::uint64_t memory_bytes) {
  return memory_bytes - std::min(memory_bytes / 8, 4 * kGiB);
}

constexpr std::uint64_t default_pool(std::uint64_t budget_bytes) {
  constexpr std::uint64_t kWindowPostSrs = 57 * kGiB;
  if (budget_bytes >= kWindowPostSrs + kFullPoolBytes) return kFullPoolBytes;
  // Below that, a pool for PoRep where its 44 GiB fit, and else a small one.
  return std::max(budget_bytes >= 52 * kGiB ? 8 * kGiB : budget_bytes / 16, 16 * kMiB);
}

}  // namespace sealant::ipc
