// The parts of the diagnosis that have files of their own.
#pragma once

#include <string>
#include <vector>

#include "tools/doctor/diagnosis.h"

namespace sealant::doctor {

using Findings = std::vector<Finding>;

inline constexpr const char* kRestart = " && sudo systemctl restart sealantd";

/// Quoted for a shell, where it has to be.
std::string shell_word(const std::string& text);

/// The pool that an agent with no settings would choose.
std::uint64_t default_pool_bytes(const io::MachineMemory& memory);
Finding check_memory(const Machine& machine);
void check_disk(const Machine& machine, Findings& findings);
/// For a machine that has an agent's report.
void check_agent(const Machine& machine, Findings& findings);
void check_params(const Machine& machine, const filecoin::SectorSize* size, Findings& findings);

}  // namespace sealant::doctor
