// Checks a * b = c in each row of a witness while it is written, and keeps little of it.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <map>
#include <mutex>
#include <vector>

#include "ipc/witness/writer.h"

namespace sealant::test {

class RowChecker : public witness::Writer {
 public:
  explicit RowChecker(std::uint32_t rows) : rows_(rows) {}

  /// Of the rows whose three sides have come.
  [[nodiscard]] std::uint64_t rows_that_hold() const { return rows_that_hold_; }

 private:
  struct Stretch {
    std::array<std::vector<witness::Scalar>, 3> sides;
    std::size_t values = 0;
  };

  void store(std::size_t bytes, const Fill& fill) override;
  void add(std::size_t side, std::uint32_t first, std::span<const witness::Scalar> values);

  std::uint32_t rows_;
  std::mutex mutex_;
  std::map<std::uint32_t, Stretch> incomplete_;  ///< By first row.
  std::uint64_t rows_that_hold_ = 0;
};

}  // namespace sealant::test
