#include "prover/filecoin/testing/digest.h"

#include <sodium.h>

#include <algorithm>
#include <cstring>
#include <vector>

#include "io/base/error.h"
#include "io/base/text.h"
#include "ipc/witness/codes.h"
#include "prover/parallel.h"

namespace sealant::filecoin {
namespace {

using witness::Block;
using witness::kEscapeCode;
using witness::Scalar;

/// Calls `take` with each value's code, and the value where the code is an escape.
void for_each_code(const Block& block, auto take) {
  const bool packed = block.encoding == witness::Encoding::packed;
  const auto* escape = reinterpret_cast<const Scalar*>(
      block.payload + (packed ? witness::code_bytes(block.count) : 0));
  for (std::size_t i = 0; i < block.count; ++i) {
    std::size_t code =
        packed ? (std::size_t(block.payload[i / 2]) >> (4 * (i % 2))) & 15 : kEscapeCode;
    const Scalar* value = code == kEscapeCode ? escape++ : nullptr;
    if (value != nullptr) {
      const auto* found = std::ranges::find(witness::kCodeValues, *value);
      if (found != witness::kCodeValues.end()) code = found - witness::kCodeValues.begin();
    }
    take(static_cast<std::uint8_t>(code), value);
  }
}

std::string digest_of(std::span<const Block> blocks) {
  std::array<std::uint8_t, 16> digest;
  crypto_generichash_state state;
  crypto_generichash_init(&state, nullptr, 0, digest.size());
  std::vector<std::uint8_t> bytes(witness::kMaxBlockValues * (1 + sizeof(Scalar)));
  for (const Block& block : blocks) {
    std::uint8_t* out = bytes.data();
    if (block.encoding == witness::Encoding::bits) {
      std::memcpy(out, block.payload, prover::divide_up(block.count, 8));
      out += prover::divide_up(block.count, 8);
      if (block.count % 8 != 0) out[-1] &= std::uint8_t((1U << (block.count % 8)) - 1);
    } else {
      for_each_code(block, [&](std::uint8_t code, const Scalar* value) {
        *out++ = code;
        if (code != kEscapeCode) return;
        std::memcpy(out, value, sizeof(Scalar));
        out += sizeof(Scalar);
      });
    }
    crypto_generichash_update(&state, bytes.data(), out - bytes.data());
  }
  crypto_generichash_final(&state, digest.data(), digest.size());
  return to_hex(digest.data(), digest.size());
}

}  // namespace

Digests digests_of(const witness::View& view) {
  // This picks the fastest code for the processor.
  if (sodium_init() < 0) throw Error(Code::internal, "libsodium cannot start.");
  Digests digests;
  prover::parallel_for(digests.size(), [&](std::size_t i) {
    const auto vector = static_cast<witness::Vector>(i);
    digests[i] = {name(vector), digest_of(view.blocks(vector))};
  });
  return digests;
}

ValueCounts count_values(const witness::View& view, witness::Vector vector) {
  std::array<std::uint64_t, 16> by_code{};
  for (const Block& block : view.blocks(vector)) {
    for_each_code(block, [&](std::uint8_t code, const Scalar* /*value*/) { ++by_code[code]; });
  }
  const std::uint64_t small = view.size(vector) - by_code[0] - by_code[1] - by_code[kEscapeCode];
  return {by_code[0], by_code[1], small, by_code[kEscapeCode]};
}

}  // namespace sealant::filecoin
