// From a machine's facts to what is wrong with it, and the commands that mend it. No system calls.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "prover/filecoin/facts.h"
#include "tools/doctor/machine.h"

namespace sealant::doctor {

enum class Level : std::uint8_t {
  ok,
  warning,  ///< Proofs come, but later or less safely than they could.
  problem,  ///< Some proofs will fail, or will not use a GPU that is there.
};

struct Finding {
  std::string check;  ///< A stable name, such as "huge_pages".
  Level level = Level::ok;
  std::string detail;
  /// A line for a shell: a command, or a comment where no command can do it. Empty if all is well.
  std::string fix;
};

/// The missing parameters are listed for `size`, or without one for each size that has some.
std::vector<Finding> diagnose(const Machine& machine, const filecoin::SectorSize* size = nullptr);

}  // namespace sealant::doctor
