// Bytes that one process hands to another, and can then no longer change.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "io/base/system.h"

namespace sealant::ipc {

/// A memfd that holds the pieces back to back, sealed against writing and resizing.
Fd make_sealed_file(std::span<const std::string_view> pieces);

/// The size of such a file. Throws bad_argument for any other descriptor.
std::uint64_t sealed_file_size(int fd);

}  // namespace sealant::ipc
