// Where the points lie in a `.params` or `.vk` file.
//
// Both start with six points. Then come sections, each a big-endian u32 count and that many
// uncompressed points: a `.vk` file has only ic. A `.params` file may end with a ceremony trailer.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

#include "io/file.h"
#include "io/queries.h"

namespace sealant::io {

/// alpha G1, beta G1, beta G2, gamma G2, delta G1, delta G2, from offset 0.
inline constexpr std::uint32_t kKeyHeadBytes = (3 * kG1Bytes) + (3 * kG2Bytes);

/// A run of points that lies wholly inside the file.
struct Section {
  std::string_view name;     ///< "ic", or a query's.
  std::uint64_t offset = 0;  ///< Of the first point.
  std::uint32_t count = 0;
  std::uint32_t point_bytes = 0;

  [[nodiscard]] std::uint64_t bytes() const { return std::uint64_t{count} * point_bytes; }
  [[nodiscard]] std::uint64_t end() const { return offset + bytes(); }
};

/// ic is not empty, h has one point less than a power of two, and b_g1 and b_g2 are equally long.
struct ParamsLayout {
  const Section& operator[](Query query) const { return queries[query]; }

  Section ic;
  PerQuery<Section> queries;
  std::optional<std::uint32_t> contributions;  ///< Of the ceremony, if the file has a trailer.
  bool insecure = false;                       ///< The file ends with `insecure_trailer()`.
};

/// Reads a few bytes of each section of a `.params` file. Throws srs_truncated, naming the section,
/// or srs_corrupt, which also covers a web page or a run of zeros in place of the download.
ParamsLayout read_params_layout(const File& file);

/// The ic section of a `.vk` or `.params` file. What follows it is not read. Throws as above.
Section read_key_layout(const File& file);

/// Ends a file whose secrets are known: a valid ceremony trailer with no contribution, and a
/// readable tag in place of its 64-byte hash. Other provers accept such a file.
std::array<std::byte, 68> insecure_trailer();

}  // namespace sealant::io
