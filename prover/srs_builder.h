// The memory of an SRS while it is filled with uncompressed points, from a file or a set-up.
#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "prover/platform.h"
#include "prover/srs.h"

namespace sealant::prover {

/// The sections that a back end reads, in the file's order.
enum class Query : std::uint8_t { h, l, a, b_g1, b_g2 };
inline constexpr std::array kQueries = {Query::h, Query::l, Query::a, Query::b_g1, Query::b_g2};

constexpr Group group_of(Query query) { return query == Query::b_g2 ? Group::g2 : Group::g1; }

constexpr std::size_t point_count(const SrsSizes& sizes, Query query) {
  return std::array{sizes.h, sizes.l, sizes.a, sizes.b, sizes.b}[static_cast<std::size_t>(query)];
}

class SrsBuilder {
 public:
  SrsBuilder(const SrsSizes& sizes, Platform& platform);

  [[nodiscard]] std::span<std::byte> bytes(Query query) const;

  /// Reports a part of a query as written. Whichever thread completes a piece pins and decodes it,
  /// while the others go on. Returns the index in the query of a point that is not on its curve.
  std::optional<std::size_t> filled(Query query, std::size_t offset, std::size_t bytes);

  /// Once all is filled.
  [[nodiscard]] std::shared_ptr<Srs> finish(VerifyingKey vk) const;

 private:
  struct Storage;

  SrsSizes sizes_;
  Platform& platform_;
  std::shared_ptr<Storage> storage_;
};

}  // namespace sealant::prover
