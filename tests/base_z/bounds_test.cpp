// The worst cases of the arithmetic in base z, for any digits, from the constants that it uses.
#include <catch2/catch_test_macros.hpp>
#include <cmath>

#include "cuda/ntt/butterfly.cuh"

using namespace sealant::cuda;
using namespace sealant::cuda::base_z;

namespace {

/// Of a double: the largest that the true value can be, and how far from it the double can lie.
struct Bound {
  double size = 0;
  double error = 0;
};

Bound rounded(Bound x) { return {x.size, x.error + ((x.size + x.error) * 0x1p-53)}; }
Bound operator+(Bound a, Bound b) { return rounded({a.size + b.size, a.error + b.error}); }
Bound operator-(Bound a, Bound b) { return a + b; }
Bound covering(Bound a, Bound b) { return {std::max(a.size, b.size), std::max(a.error, b.error)}; }
Bound doubled(Bound x) { return {2 * x.size, 2 * x.error}; }

/// Takes the place of RoughColumn in the real folding.
class BoundColumn {
 public:
  using Number = Bound;

  explicit BoundColumn(Bound start = {}) : sum_(start) {}

  // Each digit is rounded by at most 2^10.
  void add(const Digit& /*x*/, const Digit& /*y*/) {
    sum_ = sum_ + Bound{0x1p128, 0x1p75 + 0x1p24};
  }
  void add_twice(const BoundColumn& half) { sum_ = sum_ + doubled(half.sum_); }
  void add_twice(const BoundColumn& half, const Digit& x) {
    add(x, x);
    add_twice(half);
  }
  [[nodiscard]] Bound result() const { return sum_; }

 private:
  Bound sum_;
};

/// Of any coefficient of kMostProducts products or squares, folded together or one by one.
Bound worst_coefficient() {
  const FpZ any{};
  const Product product{any, any};
  static_assert(kMostProducts == 3);
  Bound worst;
  const auto cover = [&worst](Bound x) { worst = covering(worst, x); };
  for (const Bound x : fold<BoundColumn>(product, product, product)) cover(x);
  for (const Bound x : fold<BoundColumn>(Square{any}, product)) cover(x);
  for (const Bound x : fold<BoundColumn>(product)) cover(x + x + x);
  for (const Bound x : fold<BoundColumn>(Square{any})) cover(x + x + x);
  return worst;
}

/// Takes the place of a WordColumn, for a constant's digits of up to z.
struct BoundWordColumn {
  void add(u32 /*word*/, u64 /*digit*/) { sum = sum + Bound{0x1p32 * kZ, 0x1p42}; }
  [[nodiscard]] Bound result() const { return sum; }

  Bound sum;
};

/// Of any coefficient of a butterfly on four products in Fr. A binary integer has fewer words.
Bound worst_in_butterfly() {
  Four<Bound> product = fold<BoundWordColumn>(FrZ{}, Factor<>{});
  // The offset, or a Montgomery step's product.
  for (Bound& x : product) x = x + Bound{0x1p32 * (kZ + 2)};
  Bound worst;
  for (const Four<Bound>& sum : four_sums(product, product, product, product)) {
    for (const Bound x : sum) worst = covering(worst, x);
  }
  return worst;
}

/// How many carries a digit receives at most in either field, with their multiples counted.
double most_carries() {
  int most = 0;
  for (int i = 0; i < kDigits; ++i) {
    int count = 0;
    for (int j = 0; j < kDigits; ++j) {
      Each<int> one{};
      one[j] = 1;
      count += std::abs(carried_into(i, one));
    }
    most = std::max(most, count);
  }
  for (int i = 0; i < 4; ++i) most = std::max(most, std::abs(carried_into(i, repeated<4>(1))));
  return most;
}

void check_digits(double middle, double slip) {
  CHECK(middle - (kZ / 2) - slip > kLeastDigit);
  CHECK(middle + (kZ / 2) + slip < kGreatestDigit);
}

}  // namespace

TEST_CASE("Base z: digits fit 64 bits, and give zero one form") {
  CHECK(kGreatestDigit < 0x1p64);
  // Zero's digits lie within 3 of z, and no other digit differs from one of them by z.
  CHECK(kLeastDigit > 3);
  CHECK(kGreatestDigit < (2 * kZ) - 3);
  // The top digits of the multiples of 3 p are those of z, to a part in 2^60.
  CHECK(kGreatestDigit < 1.9 * kZ);
}

TEST_CASE("Base z: both rounds of a product in Fp leave what they estimate") {
  const Bound t = worst_coefficient();
  const double first_carry = (t.size / kZ / 0x1p32) + 1;
  CHECK(first_carry < 0x1p51);
  // The estimate, the rounded scale, the carries received, and the addends with the centring.
  const double first_slip = t.error + (t.size * 0x1p-52) + (most_carries() * first_carry * 0x1p32) +
                            ((kMostAddends + kCentring) * 0x1p64);
  CHECK((kZ * 0x1p31) + first_slip < 0x1p95);

  // The lowest word, the rounding of the other two and of the scale, and the carries received.
  const double second_slip = 0x1p32 + (0x1p95 * 0x1p-51) + (most_carries() * (0x1p95 / kZ + 4));
  check_digits(kCentring * (0x1p64 - kZ), second_slip);
}

TEST_CASE("Base z: small coefficients are carried in single precision") {
  // Of a sum in Fp, or of a butterfly without FP64, whose products are divided by 2^32.
  const double largest = std::max((kMostAddends + 1) * 0x1p64, worst_in_butterfly().size / 0x1p32);
  const double offset = kSmallOffset * 0x1p64;
  CHECK(offset - largest > 0x1p75);
  CHECK(offset + largest < 0x1p76);
  CHECK(float_with_bits(kSmallBias << 12) * 0x1p52 == offset);

  const double carry = (largest / kZ) + 2;
  CHECK(carry * (0x1p16 + most_carries()) < 0x1p31);
  // The bits below the float's, the rounded scale, and the carries received.
  const double scale_error = std::abs((kSmallScale * kZ / 0x1p52) - 1);
  check_digits((kSmallShift * kZ) - offset,
               0x1p52 + (0x1p76 * scale_error) + (most_carries() * carry));
}

TEST_CASE("Base z: a butterfly with FP64 is carried in one round") {
  const Bound t = worst_in_butterfly();
  const double carry = (t.size / kZ) + kScalarShift;
  CHECK(carry < 0x1p51);
  // The estimate, the rounded scale, the low word of a term that is no product, and the carries.
  check_digits((kScalarShift * kZ) - (kScalarOffset * 0x1p64),
               t.error + (t.size * 0x1p-52) + 0x1p32 + (most_carries() * carry));
  // Its digits then make an integer below 2 r.
  CHECK(kGreatestDigit < 1.9 * kZ);
}
