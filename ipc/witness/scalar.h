// The little arithmetic that a client needs. It is not meant for whole witnesses.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "ipc/witness/format.h"

namespace sealant::witness {

/// From decimal or `0x` hex. Nothing for other text, or for a number that is not below the modulus.
std::optional<Scalar> parse_scalar(std::string_view text);

/// From a little-endian integer. Nothing if it is not below the modulus.
std::optional<Scalar> scalar_from_bytes(std::span<const std::uint8_t, 32> bytes);

/// Uniform, from the kernel's generator.
Scalar random_scalar();

}  // namespace sealant::witness
