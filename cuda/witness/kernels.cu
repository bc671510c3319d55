#include "cuda/device/launch.cuh"
#include "cuda/device/primitives.h"
#include "cuda/field/host.h"
#include "cuda/field/memory.cuh"
#include "cuda/field/montgomery.cuh"
#include "cuda/witness/kernels.h"
#include "ipc/witness/format.h"

namespace sealant::cuda {
namespace {

enum class Output : u8 { values, with_operands, classes };

/// One witness block per block of threads. Its codes are read once, into shared memory, so that a
/// client which rewrites them cannot make two phases disagree. Bound by the 32 bytes written per
/// value, or by the bus where the payload is still on the host.
template <Output kOutput>
struct Unpack {
  static constexpr const char* kName = "unpack";
  static constexpr u32 kThreads = 512;
  static constexpr u32 kBlocks = 2;
  static constexpr u32 kCodesPerWord = 16;
  static constexpr u32 kWords = witness::kMaxBlockValues / kCodesPerWord;
  static constexpr u32 kWordsPerThread = kWords / kThreads;

  struct Shared {
    std::array<Fr, 16> small;
    std::array<u64, kWords> codes;
    std::array<u16, kWords> escapes_before;
    std::array<u32, kThreads> thread_escapes;
    DeviceBlock block;
  };

  std::array<Fr, 16> small;  ///< Each code's value, scaled.
  Fr scale;
  const DeviceBlock* blocks;
  Fr* values;
  u32* fault;
  Operands operands;
  Classes classes;

  SEALANT_INLINE void operator()(u32 number, Shared& shared) const {
    each_thread<kThreads>([&](u32 thread) {
      if (thread == 0) shared.block = blocks[number];
      if (thread < small.size()) shared.small[thread] = small[thread];
    });
    const DeviceBlock block = shared.block;
    if (block.packed) index_codes(block, shared);
    // A warp takes the values of one word of a bitmap.
    const u32 end = round_up(block.first + block.count, kWarp);
    each_thread<kThreads>([&](u32 thread) {
      for (u32 index = (block.first / kWarp * kWarp) + thread; index < end; index += kThreads) {
        const bool inside = index - block.first < block.count;
        write(index, inside ? value_at(index, block, shared) : Fr{}, inside);
      }
    });
  }

  SEALANT_INLINE Fr value_at(u32 index, const DeviceBlock& block, const Shared& shared) const {
    Fr value = scaled(index - block.first, block, shared);
    if constexpr (kOutput == Output::with_operands) {
      if (operands.less_one != nullptr && has_bit(operands.less_one, index))
        value = value - small[1];
      if (operands.factors != nullptr) value = value * load(operands.factors + index);
      if (operands.addends != nullptr) value = value + load(operands.addends + index);
    }
    return value;
  }

  SEALANT_INLINE Fr scaled(u32 i, const DeviceBlock& block, const Shared& shared) const {
    const std::byte* wide = block.payload;
    u32 source = i;
    if (block.packed) {
      const u64 word = shared.codes[i / kCodesPerWord];
      const u32 shift = 4 * (i % kCodesPerWord);
      const u32 code = (word >> shift) & 15;
      if (code != witness::kEscapeCode) return load(&shared.small[code]);
      wide += witness::code_bytes(block.count);
      source = shared.escapes_before[i / kCodesPerWord] +
               count_ones(escape_bits(word) & ((u64{1} << shift) - 1));
      if (source >= block.escapes) return {};
    }
    const Fr value = load(reinterpret_cast<const Fr*>(wide) + source);
    if (!is_reduced(value)) *fault = 1;
    return scale * value;
  }

  SEALANT_INLINE void write(u32 index, const Fr& value, bool wanted) const {
    const auto& limbs = value.limbs;
    if constexpr (kOutput == Output::classes) {
      Fr even = value;
      even.limbs[0] &= ~1U;
      wanted = !is_zero(even);
      set_bit_if(classes.ones, index, !wanted && limbs[0] != 0);
      set_bit_if(classes.others, index, wanted);
    }
    store_sector_if(values, index, {limbs[0], limbs[1], limbs[2], limbs[3]},
                    {limbs[4], limbs[5], limbs[6], limbs[7]}, wanted);
  }

  /// The top bit of each code that is an escape.
  SEALANT_INLINE static u64 escape_bits(u64 word) {
    static_assert(witness::kEscapeCode == 8);
    return word & ~((word << 1) | (word << 2) | (word << 3)) & 0x8888888888888888;
  }

  SEALANT_INLINE void index_codes(const DeviceBlock& block, Shared& shared) const {
    each_thread<kThreads>([&](u32 thread) {
      for (u32 i = thread; i < kWords; i += kThreads) {
        const u32 held = block.count - smaller(block.count, i * kCodesPerWord);
        const u64 word = held == 0 ? 0 : reinterpret_cast<const u64*>(block.payload)[i];
        shared.codes[i] = held >= kCodesPerWord ? word : word & ((u64{1} << (4 * held)) - 1);
      }
    });
    each_thread<kThreads>([&](u32 thread) {
      u32 count = 0;
      for (u32 i = thread * kWordsPerThread; i < (thread + 1) * kWordsPerThread; ++i) {
        shared.escapes_before[i] = static_cast<u16>(count);
        count += count_ones(escape_bits(shared.codes[i]));
      }
      shared.thread_escapes[thread] = count;
    });
    each_thread<kThreads>([&](u32 thread) {
      u32 before = 0;
      for (u32 other = 0; other < thread; ++other) before += shared.thread_escapes[other];
      for (u32 i = thread * kWordsPerThread; i < (thread + 1) * kWordsPerThread; ++i) {
        shared.escapes_before[i] = static_cast<u16>(shared.escapes_before[i] + before);
      }
      const bool last = thread + 1 == kThreads;
      if (last && before + shared.thread_escapes[thread] != block.escapes) *fault = 1;
    });
  }
};

/// One value per thread.
struct WriteBits : LightKernel {
  static constexpr const char* kName = "unpack";

  Classes classes;
  Fr* values;

  SEALANT_INLINE void operator()(u32 index) const {
    if (has_bit(classes.others, index)) return;
    store(values + index, Fr{{has_bit(classes.ones, index) ? 1U : 0U}});
  }
};

/// One word per thread, and one more for the total.
struct Intersect : LightKernel {
  static constexpr const char* kName = "classify";

  const u32* left;
  const u32* right;
  RankedBits set;

  SEALANT_INLINE void operator()(u32 index) const {
    u32 word = 0;
    if (index < set.word_count) set.words[index] = word = left[index] & right[index];
    set.ranks[index] = count_ones(word);
  }
};

template <Output kOutput>
void launch_unpack(Stream& stream, std::span<const DeviceBlock> blocks, const Fr& scale, Fr* values,
                   u32* fault, const Operands& operands, const Classes& classes = {}) {
  std::array<Fr, 16> small{};
  for (int value = -7; value <= 7; ++value) {
    small[value & 15] = in_montgomery_form(
        prover::operator*(prover::from_integer(value), std::bit_cast<prover::Fr>(scale)));
  }
  launch_blocks(stream, static_cast<u32>(blocks.size()),
                Unpack<kOutput>{small, scale, blocks.data(), values, fault, operands, classes});
}

}  // namespace

void unpack(Stream& stream, std::span<const DeviceBlock> blocks, const Fr& scale, Fr* values,
            u32* fault, const Operands& operands) {
  if (operands.less_one != nullptr || operands.factors != nullptr) {
    launch_unpack<Output::with_operands>(stream, blocks, scale, values, fault, operands);
  } else {
    launch_unpack<Output::values>(stream, blocks, scale, values, fault, operands);
  }
}

void classify(Stream& stream, std::span<const DeviceBlock> blocks, Fr* values, u32* fault,
              const Classes& classes) {
  constexpr Fr kToInteger{{1}};
  launch_unpack<Output::classes>(stream, blocks, kToInteger, values, fault, {}, classes);
}

void write_bits(Stream& stream, const Classes& classes, Fr* values, u32 count) {
  launch_threads(stream, count, WriteBits{{}, classes, values});
}

void intersect(Stream& stream, const u32* left, const u32* right, const RankedBits& set,
               std::span<std::byte> scratch) {
  launch_threads(stream, set.word_count + 1, Intersect{{}, left, right, set});
  sum_prefixes(stream, set.ranks, set.word_count + 1, scratch);
}

}  // namespace sealant::cuda
