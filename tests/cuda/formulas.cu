#include "cuda/curve/point.cuh"
#include "cuda/device/launch.cuh"
#include "cuda/field/shoup.cuh"
#include "tests/cuda/formulas.h"

namespace sealant::test {

using namespace cuda;

template <class F>
struct ApplyFormulas : PointKernel<F> {
  static constexpr const char* kName = "formulas";

  const F* values;
  u32 count;
  F* results;

  SEALANT_INLINE void operator()(u32 pair) const {
    const F x = values[pair / count];
    const F y = values[pair % count];
    F* const out = results + (pair * kFormulas);
    out[kSum] = x + y;
    out[kDifference] = x - y;
    out[kNegative] = negate_if(true, x);
    // The lazy difference is the largest operand that a product must take.
    out[kProduct] = x * lazy_difference(y, F{});
    if constexpr (std::is_same_v<F, Fr>) {
      out[kShoupProduct] = reduce(lazy_product(to_constant(x), lazy_difference(y, F{})));
    } else {
      out[kSquare] = square(lazy_difference(x, F{}));
      out[kInverse] = inverse(x - y);
      out[kCross] = product_difference(x, lazy_difference(y, F{}), y, lazy_difference(y, F{}));
    }
  }
};

template <class F>
void apply_formulas(Stream& stream, const F* values, unsigned count, F* results) {
  launch_threads(stream, count * count, ApplyFormulas<F>{{}, values, count, results});
}

template void apply_formulas(Stream&, const Fp*, unsigned, Fp*);
template void apply_formulas(Stream&, const Fp2*, unsigned, Fp2*);
template void apply_formulas(Stream&, const Fr*, unsigned, Fr*);

}  // namespace sealant::test
