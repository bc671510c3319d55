// The three ways in which an SRS is named. Each reads the file's layout, and so may wait for a
// disk.
#pragma once

#include <string>

#include "agent/client.h"
#include "agent/srs/entry.h"

namespace sealant::agent {

/// A file that a client opened itself.
SrsFile open_passed(int fd, const std::string& label);

/// A bare name in the params folder, or a circuit's name for its file there,
/// if the file's mode lets `client` read it.
SrsFile open_named(const std::string& params_dir, const std::string& name, const Client& client);

/// A `preload` setting: a path, a name in the params folder, or a circuit's name.
SrsFile open_configured(const std::string& params_dir, const std::string& name_or_path);

/// Where its prepared bases are kept. Empty if it can have none.
std::string prepared_path(const std::string& cache_dir, const SrsFile& source);
inline std::string rejected_path(const std::string& prepared) { return prepared + ".rejected"; }

/// Whether the file was deleted, replaced or written to since it was opened.
bool has_changed(const io::File& file);
/// Whether it was written to.
bool was_rewritten(const io::File& file);
/// Whether it may have been, by a writer that put its mtime back.
bool was_touched(const io::File& file);
/// Whether both were opened on one file, with no such change in between.
bool same_content(const io::File& one, const io::File& other);

}  // namespace sealant::agent
