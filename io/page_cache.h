// Whether a file is in memory already.
#pragma once

#include <span>

#include "io/reader.h"

namespace sealant::io {

/// Whether nearly all of `ranges` is in the page cache, judged from a sample of pages.
/// False where the system will not tell.
bool is_in_page_cache(const File& file, std::span<const ReadRange> ranges);

}  // namespace sealant::io
