// The five sections of an SRS that a prover sums over. Groth16 calls them queries.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>

namespace sealant::io {

inline constexpr std::uint32_t kG1Bytes = 96;
inline constexpr std::uint32_t kG2Bytes = 192;

enum class Query : std::uint8_t { h, l, a, b_g1, b_g2 };
/// In the file's order.
inline constexpr std::array kQueries = {Query::h, Query::l, Query::a, Query::b_g1, Query::b_g2};

template <class T>
struct PerQuery {
  constexpr T& operator[](Query query) { return values[static_cast<std::size_t>(query)]; }
  constexpr const T& operator[](Query query) const {
    return values[static_cast<std::size_t>(query)];
  }

  std::array<T, kQueries.size()> values{};
};

constexpr std::string_view name(Query query) {
  return PerQuery<std::string_view>{{"h", "l", "a", "b_g1", "b_g2"}}[query];
}

/// The same in the file and in memory.
constexpr std::uint32_t point_bytes(Query query) {
  return query == Query::b_g2 ? kG2Bytes : kG1Bytes;
}

}  // namespace sealant::io
