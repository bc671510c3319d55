// Collects consecutive values of one witness vector, and hands them to a writer a block at a time.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <memory>
#include <stop_token>

#include "ipc/witness/writer.h"
#include "prover/filecoin/stop.h"
#include "prover/filecoin/system/evaluation.h"
#include "prover/filecoin/system/word.h"
#include "prover/values.h"

namespace sealant::filecoin {

/// Where a column's ways go in their vector.
struct Placement {
  std::uint32_t first = 0;
  std::uint32_t way_distance = 0;
  std::size_t ways = 1;  ///< Later ways are dropped.
};

/// A Num is always written in full and a Bit always as a code, so that the size of a witness
/// depends on its circuit alone.
template <std::size_t kWays>
class Column {
  /// SIMD columns hold nearly no bits.
  static constexpr std::size_t kMaxCodes = kWays == 1 ? witness::kMaxBlockValues : 8192;
  static constexpr std::size_t kMaxEscapes = 4096;
  static constexpr std::size_t kLongestPut = 2 * kWordBits;
  /// No power of two, or all ways would compete for one set of the cache.
  static constexpr std::size_t kEscapeStride = kMaxEscapes + 10;

 public:
  struct Staging {
    std::array<std::array<std::int8_t, kMaxCodes + 64>, kWays> codes;
    std::array<Fr, kWays * kEscapeStride> escapes;
  };

  Column(witness::Writer& writer, witness::Vector vector, Placement placement, Staging& staging,
         const std::stop_token& stop)
      : writer_(writer), vector_(vector), placement_(placement), staging_(staging), stop_(stop) {}

  void put(const Fr& value) {
    staging_.escapes[escapes_++] = value;
    put(kEscape);
  }
  void put(const SimdFr& value) {
    store_simd(value, &staging_.escapes[escapes_++], kEscapeStride);
    put(kEscape);
  }
  void put(const Small<kWays>& value) {
    for (std::size_t way = 0; way < kWays; ++way) {
      staging_.codes[way][count_] = value.values[way];
    }
    advance(1);
  }

  /// The values at `places`.
  void put(const Small<kWordBits>& word, std::uint32_t places) {
    std::int8_t* out = &staging_.codes[0][count_];
    if ((places & (places + 1)) == 0) {
      std::memcpy(out, word.values.data(), kWordBits);
      advance(std::bit_width(places));
      return;
    }
    std::size_t count = 0;
    for (; places != 0; places &= places - 1) out[count++] = word.values[std::countr_zero(places)];
    advance(count);
  }
  /// For each place, the first's value and then the second's.
  void put(Small<kWordBits> first, Small<kWordBits> second) {
    std::int8_t* out = &staging_.codes[0][count_];
    for (std::size_t place = 0; place < kWordBits; ++place) {
      out[2 * place] = first.values[place];
      out[(2 * place) + 1] = second.values[place];
    }
    advance(2 * kWordBits);
  }

  [[gnu::noinline]] void flush() {
    throw_if_stopped(stop_);
    for (std::size_t way = 0; way < placement_.ways; ++way) {
      writer_.append_codes(
          vector_, static_cast<std::uint32_t>(placement_.first + (way * placement_.way_distance)),
          {staging_.codes[way].data(), count_},
          prover::as_scalars({&staging_.escapes[way * kEscapeStride], escapes_}));
    }
    placement_.first += static_cast<std::uint32_t>(count_);
    count_ = 0;
    escapes_ = 0;
  }

 private:
  static constexpr auto kEscape = Small<kWays>::all(witness::kEscapeCode);

  void advance(std::size_t count) {
    count_ += count;
    if (count_ > kMaxCodes - kLongestPut || escapes_ == kMaxEscapes) flush();
  }

  witness::Writer& writer_;
  witness::Vector vector_;
  Placement placement_;
  Staging& staging_;
  const std::stop_token& stop_;
  std::size_t count_ = 0;
  std::size_t escapes_ = 0;
};

}  // namespace sealant::filecoin
