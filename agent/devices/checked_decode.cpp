#include "agent/devices/checked_decode.h"

#include <algorithm>
#include <atomic>
#include <cstring>

#include "prover/curve.h"
#include "prover/host_memory.h"
#include "prover/parallel.h"

namespace sealant::agent {
namespace {

using Bytes = std::span<const std::byte>;

/// Each run has a sum of its own, so two flipped bits cancel only if they are this close.
constexpr std::size_t kRunBytes = 128 * sizeof(blst_fp);
constexpr std::size_t kTaskBytes = 128 * kRunBytes;
/// Decoded at a time. Its copy stays in the processor's cache.
constexpr std::size_t kSliceBytes = 16 * kTaskBytes;

/// The integer in these big-endian bytes, without the flags in its top three bits.
blst_fp encoded_coordinate(const std::byte* bytes) {
  blst_fp value;
  for (std::size_t limb = 0; limb < std::size(value.l); ++limb) {
    std::uint64_t word = 0;
    std::memcpy(&word, bytes + sizeof(value) - ((limb + 1) * sizeof(word)), sizeof(word));
    value.l[limb] = __builtin_bswap64(word);
  }
  value.l[std::size(value.l) - 1] &= ~std::uint64_t{0} >> 3;
  return value;
}

bool sums_agree(Bytes encoded, Bytes decoded) {
  blst_fp before{};
  blst_fp after{};
  for (std::size_t at = 0; at < encoded.size(); at += sizeof(blst_fp)) {
    const blst_fp coordinate = encoded_coordinate(&encoded[at]);
    blst_fp_add(&before, &before, &coordinate);
    blst_fp_add(&after, &after, reinterpret_cast<const blst_fp*>(&decoded[at]));
  }
  blst_fp_to(&before, &before);
  return std::ranges::equal(before.l, after.l);
}

bool is_decoding_of(Bytes encoded, Bytes decoded) {
  std::atomic<bool> agree = true;
  prover::parallel_ranges(encoded.size(), kTaskBytes, [&](std::size_t begin, std::size_t end) {
    for (std::size_t at = begin; at < end; at += kRunBytes) {
      const std::size_t bytes = std::min(kRunBytes, end - at);
      if (!sums_agree(encoded.subspan(at, bytes), decoded.subspan(at, bytes))) agree = false;
    }
  });
  return agree;
}

void copy_on_all_cores(Bytes from, std::span<std::byte> to) {
  prover::parallel_ranges(from.size(), kTaskBytes, [&](std::size_t begin, std::size_t end) {
    std::memcpy(&to[begin], &from[begin], end - begin);
  });
}

}  // namespace

std::optional<std::size_t> decode_checked(prover::Group group, std::span<std::byte> points,
                                          const Decoders& decoders) {
  const prover::HostMemory spare(std::min(points.size(), kSliceBytes));
  for (std::size_t at = 0; at < points.size(); at += kSliceBytes) {
    const auto slice = points.subspan(at, std::min(kSliceBytes, points.size() - at));
    const std::span<std::byte> encoded = spare.bytes().first(slice.size());
    copy_on_all_cores(slice, encoded);
    if (!decoders.card(slice) && is_decoding_of(encoded, slice)) continue;

    copy_on_all_cores(encoded, slice);
    const std::optional<std::size_t> bad = decoders.host(points.subspan(at));
    if (bad) return (at / prover::point_bytes(group)) + *bad;
    decoders.card_was_wrong();
    break;
  }
  return std::nullopt;
}

}  // namespace sealant::agent
