// Reading with io_uring. Each thread has a ring of its own, and decodes one finished piece while
// the rest of its reads are in flight, so no piece waits in a queue between threads.
#pragma once

#include "io/transfer.h"

namespace sealant::io {

/// Reads the cursor's tasks with up to `depth` in flight. For uring_direct, `file` has O_DIRECT
/// set. Throws MethodUnusable where the system refuses the method. No read outlives the call.
void read_with_uring(const File& file, ReadMethod method, unsigned depth, Transfer::Cursor& cursor,
                     const ReadFaults& faults);

/// Why a ring cannot be set up, with the remedy. Empty if one can.
std::string uring_problem(const ReadFaults& faults);

}  // namespace sealant::io
