// Bytes that one process hands to another, and can then no longer change.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "io/base/system.h"

namespace sealant::ipc {

/// A memfd that holds the pieces back to back, sealed against writing and resizing.
Fd make_sealed_file(std::span<const std::string_view> pieces);

/// The same in two steps, for bytes that arrive over time: an empty memfd, and its sealing.
Fd make_sealable_file();
void seal_file(int fd);

/// The size of a sealed file. Throws bad_argument for any other descriptor.
std::uint64_t sealed_file_size(int fd);

}  // namespace sealant::ipc
