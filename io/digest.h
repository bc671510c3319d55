// Filecoin's digests of parameter files, and the manifest that lists them.
#pragma once

#include <functional>
#include <map>
#include <string>

#include "io/file.h"

namespace sealant::io {

/// The first 16 bytes of the file's BLAKE2b-512, in lower-case hex. Serial, on the calling thread.
/// Throws cancelled, srs_truncated or io_failed.
std::string filecoin_digest(const File& file, const Progress& progress = {});

/// File name to lower-case digest.
using Manifest = std::map<std::string, std::string, std::less<>>;

/// Reads a `parameters.json`. Throws srs_corrupt or io_failed.
Manifest read_manifest(const File& file);

}  // namespace sealant::io
