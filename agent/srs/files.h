// The three ways in which an SRS is named. Each reads the file's layout, and so may wait for a
// disk.
#pragma once

#include <string>

#include "agent/connections.h"
#include "agent/srs/entry.h"

namespace sealant::agent {

/// A file that a client opened itself.
SrsFile open_passed(int fd, const std::string& label);

/// A bare name in the params folder, if the file's mode lets `client` read it.
SrsFile open_named(const std::string& params_dir, const std::string& name, const Client& client);

/// A `preload` setting: a path, or a name in the params folder.
SrsFile open_configured(const std::string& params_dir, const std::string& name_or_path);

/// Whether the file was deleted, replaced or written to since it was opened.
bool has_changed(const io::File& file);
/// Whether it was written to.
bool was_rewritten(const io::File& file);

}  // namespace sealant::agent
