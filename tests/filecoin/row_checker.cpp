#include "row_checker.h"

#include <algorithm>
#include <bit>
#include <cstring>

#include "ipc/witness/view.h"
#include "prover/field.h"

namespace sealant::test {
namespace {

using witness::Scalar;
using witness::Vector;

constexpr std::uint32_t kStretchRows = 2048;

std::size_t count_holding(const std::array<std::vector<Scalar>, 3>& sides) {
  using prover::operator*;
  using prover::operator==;
  const auto at = [&](std::size_t side, std::size_t row) {
    return std::bit_cast<prover::Fr>(sides[side][row]);
  };
  std::size_t count = 0;
  for (std::size_t row = 0; row < sides[0].size(); ++row)
    count += at(0, row) * at(1, row) == at(2, row) ? 1 : 0;
  return count;
}

}  // namespace

void RowChecker::store(std::size_t bytes, const Fill& fill) {
  struct alignas(32) Unit {
    Scalar bytes;
  };
  std::vector<Unit> memory(bytes / sizeof(Unit));
  auto* start = reinterpret_cast<std::byte*>(memory.data());
  fill(start);
  witness::BlockHeader header;
  std::memcpy(&header, start, sizeof header);
  if (header.vector < Vector::a || header.vector > Vector::c) return;

  std::vector<Scalar> values(header.count);
  unpack(header.vector,
         {start + sizeof header, 0, header.first, header.count, header.escapes, header.encoding},
         values);
  for (std::uint32_t done = 0; done < header.count;) {
    const std::uint32_t first = header.first + done;
    const std::uint32_t count =
        std::min(header.count - done, kStretchRows - (first % kStretchRows));
    add(std::size_t(header.vector) - std::size_t(Vector::a), first,
        std::span(values).subspan(done, count));
    done += count;
  }
}

void RowChecker::add(std::size_t side, std::uint32_t first, std::span<const Scalar> values) {
  const std::uint32_t start = first - (first % kStretchRows);
  const std::size_t length = std::min(kStretchRows, rows_ - start);
  std::unique_lock lock(mutex_);
  Stretch& stretch = incomplete_[start];
  stretch.sides.at(side).resize(length);
  std::ranges::copy(values, &stretch.sides[side][first - start]);
  stretch.values += values.size();
  if (stretch.values < 3 * length) return;

  const auto complete = incomplete_.extract(start);
  lock.unlock();
  const std::size_t holding = count_holding(complete.mapped().sides);
  lock.lock();
  rows_that_hold_ += holding;
}

}  // namespace sealant::test
