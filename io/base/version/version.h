// What this build is. Link `sealant_version`; a new commit recompiles one small file.
#pragma once

#include <string>
#include <string_view>

namespace sealant::version {

/// The project's version, as "0.1.0".
std::string_view number();

/// The short commit, with "-dirty" if files had changed; "unknown" outside a checkout.
std::string_view commit();

/// The GPU code in this build, as "sm_86 sm_90 compute_90" (the last is PTX); empty without CUDA.
std::string_view gpu_architectures();

/// For `--version`, after the program's name: "0.1.0 (commit 28d2fe7, GPU code: sm_90)".
std::string line();

}  // namespace sealant::version
