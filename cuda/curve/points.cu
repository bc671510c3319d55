#include "cuda/curve/encoding.cuh"
#include "cuda/curve/points.h"
#include "cuda/device/launch.cuh"
#include "cuda/field/digits.cuh"

namespace sealant::cuda {
namespace {

/// Decodes one point per thread, where it lies in host memory. A block's points pass through
/// shared memory, so that the bus, which bounds the kernel, sees whole lines.
template <class F>
struct Decode : PointKernel<F> {
  static constexpr const char* kName = "decode points";
  static constexpr u32 kThreads = PointKernel<F>::kThreads;
  using Shared = std::array<Affine<F>, kThreads>;

  const Affine<F>* points;
  Affine<F>* decoded;  ///< The same, or null for a check alone.
  u32 count;
  u32* bad_from_end;

  SEALANT_INLINE void operator()(u32 block, Shared& tile) const {
    const u32 first = block * kThreads;
    const u32 held = smaller(kThreads, count - first);
    move(tile.data(), points + first, held);
    each_thread<kThreads>([&](u32 thread) {
      if (thread >= held) return;
      Affine<F> point;
      if (decode(tile[thread], point)) {
        tile[thread] = point;
      } else {
        store_maximum(bad_from_end, count - (first + thread));
      }
    });
    if (decoded != nullptr) move(decoded + first, tile.data(), held);
  }

  SEALANT_INLINE static void move(Affine<F>* target, const Affine<F>* source, u32 held) {
    each_thread<kThreads>([&](u32 thread) {
      for (u32 i = thread; i < held * kQuads<Affine<F>>; i += kThreads) {
        store_quad(reinterpret_cast<Quad*>(target) + i,
                   load_quad(reinterpret_cast<const Quad*>(source) + i));
      }
    });
  }
};

/// One scalar per thread: an addition per window, and an inversion. Bound by the multiplier.
template <class F>
struct MultiplyFixedBase : PointKernel<F> {
  static constexpr const char* kName = "multiply fixed base";

  const Affine<F>* table;
  const Fr* scalars;
  Affine<F>* points;

  SEALANT_INLINE void operator()(u32 index) const {
    Fr scalar = to_integer(load_constant(scalars + index));
    PointSum<F> sum;
    SEALANT_ROLLED
    for (u32 window = 0; window < kTableWindows; ++window) {
      sum.add(load_point(table + (window << kTableBits) + take_bits(scalar, kTableBits)));
    }
    store_point(points + index, encode(to_affine(sum.result())));
  }
};

template <class F>
void decode_in(Stream& stream, const std::byte* points, std::byte* decoded, u32 count,
               u32* bad_from_end) {
  launch_blocks(stream, divide_up(count, Decode<F>::kThreads),
                Decode<F>{{},
                          reinterpret_cast<const Affine<F>*>(points),
                          reinterpret_cast<Affine<F>*>(decoded),
                          count,
                          bad_from_end});
}

template <class F>
void multiply_in(Stream& stream, const std::byte* table, const Fr* scalars, u32 count,
                 std::byte* points) {
  launch_threads(stream, count,
                 MultiplyFixedBase<F>{{},
                                      reinterpret_cast<const Affine<F>*>(table),
                                      scalars,
                                      reinterpret_cast<Affine<F>*>(points)});
}

}  // namespace

void decode_points(Stream& stream, prover::Group group, std::byte* points, u32 count,
                   u32* bad_from_end) {
  (group == prover::Group::g1 ? decode_in<Fp> : decode_in<Fp2>)(stream, points, points, count,
                                                                bad_from_end);
}

void check_points(Stream& stream, prover::Group group, const std::byte* points, u32 count,
                  u32* bad_from_end) {
  (group == prover::Group::g1 ? decode_in<Fp> : decode_in<Fp2>)(stream, points, nullptr, count,
                                                                bad_from_end);
}

void multiply_fixed_base(Stream& stream, prover::Group group, const std::byte* table,
                         const Fr* scalars, u32 count, std::byte* points) {
  (group == prover::Group::g1 ? multiply_in<Fp> : multiply_in<Fp2>)(stream, table, scalars, count,
                                                                    points);
}

}  // namespace sealant::cuda
