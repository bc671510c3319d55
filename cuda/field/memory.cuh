// Field elements to and from memory, 16 bytes at a time.
#pragma once

#include "cuda/device/intrinsics.cuh"
#include "cuda/field/elements.h"

namespace sealant::cuda {

template <class T>
inline constexpr u32 kQuads = sizeof(T) / sizeof(Quad);

/// Reads an element whose quads lie `kStride` apart. With a warp's width as the stride, its threads
/// read adjacent memory.
template <class F, u32 kStride = 1, bool kConstant = false>
SEALANT_INLINE F load_spread(const Quad* source) {
  if constexpr (PrimeField<F>) {
    F value;
    SEALANT_UNROLL
    for (std::size_t i = 0; i < kQuads<F>; ++i) {
      const Quad* const place = source + (i * kStride);
      const Quad quad = kConstant ? load_constant_quad(place) : load_quad(place);
      value.limbs[4 * i] = quad.x;
      value.limbs[(4 * i) + 1] = quad.y;
      value.limbs[(4 * i) + 2] = quad.z;
      value.limbs[(4 * i) + 3] = quad.w;
    }
    return value;
  } else {
    using Part = F::Part;
    return {load_spread<Part, kStride, kConstant>(source),
            load_spread<Part, kStride, kConstant>(source + (std::size_t{kStride} * kQuads<Part>))};
  }
}

template <u32 kStride = 1, class F>
SEALANT_INLINE void store_spread(Quad* target, const F& value) {
  if constexpr (PrimeField<F>) {
    SEALANT_UNROLL
    for (std::size_t i = 0; i < kQuads<F>; ++i) {
      store_quad(target + (i * kStride), {value.limbs[4 * i], value.limbs[(4 * i) + 1],
                                          value.limbs[(4 * i) + 2], value.limbs[(4 * i) + 3]});
    }
  } else {
    store_spread<kStride>(target, value.c0);
    store_spread<kStride>(target + (std::size_t{kStride} * kQuads<Fp>), value.c1);
  }
}

template <class F>
SEALANT_INLINE F load(const F* source) {
  return load_spread<F>(reinterpret_cast<const Quad*>(source));
}

/// For memory that the running kernel does not write.
template <class F>
SEALANT_INLINE F load_constant(const F* source) {
  return load_spread<F, 1, true>(reinterpret_cast<const Quad*>(source));
}

template <class F>
SEALANT_INLINE void store(F* target, const F& value) {
  store_spread(reinterpret_cast<Quad*>(target), value);
}

}  // namespace sealant::cuda
