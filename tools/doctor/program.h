// Whether a built Lotus or Curio holds Sealant. Each of Sealant's crates leaves a marker in it.
#pragma once

#include <string>

#include "tools/doctor/diagnosis.h"

namespace sealant::doctor {

/// `name` is a path, or a program on the PATH. Throws if it cannot be read.
Finding check_program(const std::string& name);

}  // namespace sealant::doctor
