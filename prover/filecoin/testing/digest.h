// A witness's digests: equal for two witnesses exactly if they are equal value for value, however
// their blocks are cut and encoded.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <utility>

#include "ipc/witness/view.h"

namespace sealant::filecoin {

using Digests = std::array<std::pair<std::string, std::string>, witness::kVectorCount>;

/// Each vector's name and digest: BLAKE2b of 16 bytes, in hex. A value from -7 to 7 is hashed as
/// the byte of its code, and any other as the byte 8 and its 32 bytes in Montgomery form. A density
/// is hashed eight bits to the byte, lowest first, and ends in zeros.
Digests digests_of(const witness::View& view);

struct ValueCounts {
  std::uint64_t zeros = 0;
  std::uint64_t ones = 0;
  std::uint64_t small = 0;  ///< The others from -7 to 7.
  std::uint64_t full_width = 0;
};

ValueCounts count_values(const witness::View& view, witness::Vector vector);

}  // namespace sealant::filecoin
