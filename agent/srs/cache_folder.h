// The folder of prepared parameters. Each of these may wait for a disk.
#pragma once

#include <string>

#include "agent/policy/whether_to_prepare.h"
#include "agent/srs/entry.h"

namespace sealant::agent {

/// Makes the folder if need be.
CacheDisk look_at_cache_disk(const std::string& folder, const SrsFile& source);
/// Reads a sample of the file, writes it to the folder, and reads it back. Throws io_failed.
DiskSpeeds measure_disks(const std::string& folder, const SrsFile& source);

/// Unless it is being written.
void remove_unfinished(const std::string& folder, const filecoin::Circuit& circuit);
/// Deletes what preparations have left there and nothing will use.
void sweep_cache_folder(const std::string& folder);

}  // namespace sealant::agent
