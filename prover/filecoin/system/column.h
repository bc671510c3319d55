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

/// Where a column's lanes go in their vector.
struct Placement {
  std::uint32_t first = 0;
  std::uint32_t lane_distance = 0;
  std::size_t lanes = 1;  ///< Later lanes are dropped.
};

/// A Num is always written in full and a Bit always as a code, so that the size of a witness
/// depends on its circuit alone.
template <std::size_t kLanes>
class Column {
  /// Lanes hold nearly no bits.
  static constexpr std::size_t kMaxCodes = kLanes == 1 ? witness::kMaxBlockValues : 8192;
  static constexpr std::size_t kMaxEscapes = 4096;
  static constexpr std::size_t kLongestPut = 2 * kWordBits;
  /// No power of two, or all lanes would compete for one set of the cache.
  static constexpr std::size_t kEscapeStride = kMaxEscapes + 10;

 public:
  struct Staging {
    std::array<std::array<std::int8_t, kMaxCodes + 64>, kLanes> codes;
    std::array<Fr, kLanes * kEscapeStride> escapes;
  };

  Column(witness::Writer& writer, witness::Vector vector, Placement placement, Staging& staging,
         const std::stop_token& stop)
      : writer_(writer), vector_(vector), placement_(placement), staging_(staging), stop_(stop) {}

  void put(const Fr& value) {
    staging_.escapes[escapes_++] = value;
    put(kEscape);
  }
  void put(const LaneFr& value) {
    store_lanes(value, &staging_.escapes[escapes_++], kEscapeStride);
    put(kEscape);
  }
  void put(const Small<kLanes>& value) {
    for (std::size_t lane = 0; lane < kLanes; ++lane) {
      staging_.codes[lane][count_] = value.values[lane];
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
    for (std::size_t lane = 0; lane < placement_.lanes; ++lane) {
      writer_.append_codes(
          vector_, static_cast<std::uint32_t>(placement_.first + (lane * placement_.lane_distance)),
          {staging_.codes[lane].data(), count_},
          prover::as_scalars({&staging_.escapes[lane * kEscapeStride], escapes_}));
    }
    placement_.first += static_cast<std::uint32_t>(count_);
    count_ = 0;
    escapes_ = 0;
  }

 private:
  static constexpr auto kEscape = Small<kLanes>::all(witness::kEscapeCode);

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
