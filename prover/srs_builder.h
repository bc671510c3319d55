// The memory of an SRS while it is filled with points, from a file or a set-up.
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

class SrsBuilder {
 public:
  enum class Form : std::uint8_t { uncompressed, decoded };

  SrsBuilder(const SrsSizes& sizes, const PerQuery<std::uint32_t>& points, Platform& platform);
  SrsBuilder(const SrsSizes& sizes, Platform& platform)
      : SrsBuilder(sizes, sizes.points(), platform) {}

  [[nodiscard]] std::span<std::byte> bytes(Query query) const;

  /// Reports a part of a query as written. Whichever thread completes a piece pins and decodes it,
  /// while the others go on. Returns the index in the query of a point that is not on its curve.
  std::optional<std::size_t> filled(Query query, std::size_t offset, std::size_t bytes,
                                    Form form = Form::uncompressed);

  /// Once all is filled.
  [[nodiscard]] std::shared_ptr<Srs> finish(VerifyingKey vk) const;

 private:
  struct Storage;

  SrsSizes sizes_;
  Platform& platform_;
  std::shared_ptr<Storage> storage_;
};

}  // namespace sealant::prover
