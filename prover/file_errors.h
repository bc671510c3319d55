// io's errors under the project's codes.
#pragma once

#include "io/file_error.h"
#include "ipc/error.h"

namespace sealant::prover {

/// For a `.params` or `.vk` file.
Error srs_error(const io::FileError& error);

/// Runs `work`, and throws its io errors as srs_error gives them.
template <class Work>
auto with_srs_errors(Work work) {
  try {
    return work();
  } catch (const io::FileError& error) {
    throw srs_error(error);
  }
}

}  // namespace sealant::prover
