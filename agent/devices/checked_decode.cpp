#include "agent/devices/checked_decode.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <vector>

#include "prover/group.h"
#include "prover/parallel.h"

namespace sealant::agent {
namespace {

using Bytes = std::span<const std::byte>;

constexpr std::size_t kWidth = sizeof(blst_fp);
/// Each run has a sum of its own, so two flipped bits cancel only if they are this close.
constexpr std::size_t kRunBytes = 128 * kWidth;
constexpr std::size_t kRunsPerTask = 128;
/// The processor's own prefetcher stops at the end of each page.
constexpr std::size_t kPrefetchBytes = 4096;

enum class Form : std::uint8_t { encoded, decoded };

/// The sum of the coordinates' first bytes, of their second bytes, and so on. Nothing carries, and
/// the order of the bytes does not matter yet.
using Columns = std::array<std::uint16_t, kWidth>;

template <Form kForm>
Columns add_columns(Bytes run) {
  using Pairs = std::uint16_t __attribute__((vector_size(16)));
  constexpr std::size_t kVectors = kWidth / sizeof(Pairs);
  // An encoded coordinate has flags in its top three bits.
  constexpr Pairs kFlags = {kForm == Form::encoded ? 0xe0 : 0};
  Pairs even[kVectors] = {};
  Pairs odd[kVectors] = {};
  for (std::size_t at = 0; at < run.size(); at += kWidth) {
    __builtin_prefetch(&run[at] + kPrefetchBytes);
    for (std::size_t i = 0; i < kVectors; ++i) {
      Pairs pairs;
      std::memcpy(&pairs, &run[at + (i * sizeof pairs)], sizeof pairs);
      even[i] += (i == 0 ? pairs & ~kFlags : pairs) & 0xff;
      odd[i] += pairs >> 8;
    }
  }
  Columns columns;
  for (std::size_t i = 0; i < kWidth; ++i) {
    const std::size_t vector = i / sizeof(Pairs);
    const Pairs sums = i % 2 == 0 ? even[vector] : odd[vector];
    columns[i] = sums[i % sizeof(Pairs) / 2];
  }
  return columns;
}

/// The sum of a run's coordinates, in Montgomery form.
template <Form kForm>
blst_fp sum_of(Bytes run) {
  Columns columns = add_columns<kForm>(run);
  if (kForm == Form::encoded) std::ranges::reverse(columns);

  // The last column would take the sum past the modulus, so it is added in the field.
  static const blst_fp kLastPlace = [] {
    blst_fp place{};
    place.l[std::size(place.l) - 1] = std::uint64_t{1} << 56;
    blst_fp_to(&place, &place);
    return place;
  }();
  std::array<std::uint8_t, kWidth> digits{};
  std::uint64_t carry = 0;
  for (std::size_t i = 0; i + 1 < kWidth; ++i, carry >>= 8) {
    carry += columns[i];
    digits[i] = static_cast<std::uint8_t>(carry);
  }
  auto sum = std::bit_cast<blst_fp>(digits);
  blst_fp last{{carry + columns.back()}};
  blst_fp_mul(&last, &last, &kLastPlace);
  blst_fp_add(&sum, &sum, &last);
  if (kForm == Form::encoded) blst_fp_to(&sum, &sum);
  return sum;
}

Bytes run_of(Bytes points, std::size_t run) {
  const Bytes rest = points.subspan(run * kRunBytes);
  return rest.first(std::min(kRunBytes, rest.size()));
}

template <Form kForm>
std::vector<blst_fp> sums_of_runs(Bytes points) {
  std::vector<blst_fp> sums(prover::divide_up(points.size(), kRunBytes));
  prover::parallel_ranges(sums.size(), kRunsPerTask, [&](std::size_t begin, std::size_t end) {
    for (std::size_t run = begin; run < end; ++run) sums[run] = sum_of<kForm>(run_of(points, run));
  });
  return sums;
}

bool same(const blst_fp& x, const blst_fp& y) { return std::ranges::equal(x.l, y.l); }

/// A sound card leaves bad points as they were. So with its neighbours encoded again, the point's
/// run has its old sum.
template <class Affine>
bool was_bad(Bytes points, std::size_t index, std::span<const blst_fp> before) {
  if (index >= points.size() / sizeof(Affine)) return false;
  if (prover::decode<Affine>(&points[index * sizeof(Affine)])) return false;
  const std::size_t run = index * sizeof(Affine) / kRunBytes;
  const Bytes after = run_of(points, run);
  std::vector<std::byte> encoded(after.begin(), after.end());
  for (std::size_t at = 0; at < after.size(); at += sizeof(Affine)) {
    Affine point;
    std::memcpy(&point, &after[at], sizeof point);
    const bool is_named = &after[at] == &points[index * sizeof(Affine)];
    if (!is_named && prover::Curve<Affine>::on_curve(&point)) prover::encode(point, &encoded[at]);
  }
  return same(sum_of<Form::encoded>(encoded), before[run]);
}

}  // namespace

Decoding decode_checked(prover::Group group, Bytes points, const Decode& card) {
  const std::vector<blst_fp> before = sums_of_runs<Form::encoded>(points);
  if (const std::optional<std::size_t> bad = card()) {
    const auto confirm =
        group == prover::Group::g1 ? was_bad<prover::G1Affine> : was_bad<prover::G2Affine>;
    return {bad, !confirm(points, *bad, before)};
  }
  return {.card_was_wrong = !std::ranges::equal(sums_of_runs<Form::decoded>(points), before, same)};
}

}  // namespace sealant::agent
