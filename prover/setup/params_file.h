// Writes test parameters in the layout of a `.params` file.
#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <vector>

#include "prover/setup/emitter.h"

namespace sealant::prover::setup {

/// Replaces the contents of an open file by the points that `generate` hands to its sink, marked
/// insecure. Returns the bytes of the `.vk` file. Throws io_failed.
std::vector<std::byte> write_params_file(
    const SrsSizes& sizes, int fd, const std::string& label,
    const std::function<VerifyingKey(const PointSink&)>& generate);

}  // namespace sealant::prover::setup
