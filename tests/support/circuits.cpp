#include "tests/support/circuits.h"

#include <algorithm>
#include <bit>
#include <memory>
#include <utility>

#include "prover/field.h"
#include "prover/group.h"
#include "prover/setup/setup.h"

namespace sealant::test {

using namespace prover;
using namespace prover::setup;

namespace {

/// The value of free variable `index`.
using Values = std::function<Fr(std::uint32_t index, Random&)>;

/// One tile. Aux values are free, except that a row whose c is a single one of them defines it.
class Listed final : public Blueprint {
 public:
  Listed(std::uint32_t inputs, Tile tile, Values values)
      : inputs_(inputs), tile_(std::move(tile)), values_(std::move(values)) {}

  [[nodiscard]] witness::Shape shape() const override {
    return {static_cast<std::uint32_t>(tile_.rows()) + inputs_, inputs_, tile_.aux_count()};
  }
  [[nodiscard]] std::size_t tile_count() const override { return 1; }
  void describe(std::size_t /*index*/, Tile& tile) const override { tile = tile_; }

  [[nodiscard]] std::vector<Fr> inputs(std::uint64_t seed) const override {
    Random random = make_random(seed, 0);
    std::vector<Fr> values(inputs_, kOne);
    for (std::uint32_t i = 1; i < inputs_; ++i) values[i] = values_(i, random);
    return values;
  }

  void assign(std::uint64_t seed, const Tile& tile, std::span<const Fr> inputs,
              std::span<Fr> values) const override {
    Random random = make_random(seed, 1);
    for (std::uint32_t i = 0; i < values.size(); ++i) values[i] = values_(i, random);
    for (std::size_t row = 0; row < tile.rows(); ++row) {
      if (tile.terms(row, 2).empty()) continue;
      values[tile.terms(row, 2)[0].index] = evaluate(tile.terms(row, 0), inputs, values) *
                                            evaluate(tile.terms(row, 1), inputs, values);
    }
  }

 private:
  std::uint32_t inputs_;
  Tile tile_;
  Values values_;
};

Circuit listed(std::uint32_t inputs, std::uint32_t aux_count, Values values,
               const std::function<void(Tile&)>& add_rows) {
  Tile tile;
  tile.reset(0, 0, aux_count);
  add_rows(tile);
  return Circuit(std::make_shared<Listed>(inputs, std::move(tile), std::move(values)));
}

/// x[i] * x[i + 1] = y[i]. Every x is in A and B, and no y.
Circuit products(std::uint32_t count, Values values, std::uint32_t inputs = 2) {
  return listed(inputs, 2 * count, std::move(values), [count](Tile& tile) {
    for (std::uint32_t i = 0; i < count; ++i) {
      tile.add_row({aux(i)}, {aux((i + 1) % count)}, {aux(count + i)});
    }
  });
}

Fr full_width(std::uint32_t /*index*/, Random& random) { return random_scalar(random); }

Fr bits(std::uint32_t /*index*/, Random& random) { return random() % 2 == 0 ? kZero : kOne; }

Fr mixed(std::uint32_t index, Random& random) {
  if (random() % 2 == 0) return bits(index, random);
  if (random() % 2 == 0) return random_scalar(random);
  return from_integer(static_cast<std::int64_t>(random() % 19) - 9);
}

Values always(const Fr& value) {
  return [value](std::uint32_t, Random&) { return value; };
}

Circuit products_of(const std::vector<Fr>& values) {
  return products(static_cast<std::uint32_t>(values.size()),
                  [values](std::uint32_t index, Random&) { return values[index % values.size()]; });
}

/// Each value, its two neighbours, and their negatives.
std::vector<Fr> around(const std::vector<Fr>& values) {
  std::vector<Fr> result;
  for (const Fr& value : values) {
    for (const Fr& near : {value - kOne, value, value + kOne}) {
      result.insert(result.end(), {near, -near});
    }
  }
  return result;
}

std::vector<Fr> code_edges() {
  std::vector<Fr> values;
  for (const int value : {0, 3, 6, 8, 16}) values.push_back(from_integer(value));
  // The words of these are small, but in Montgomery form they stand for full-width values.
  values.insert(values.end(), {Fr{{1}}, Fr{{7}}, Fr{{kOne.l[0]}}});
  return around(values);
}

/// Powers of two, half the modulus, and for each width the value whose digits all just carry.
std::vector<Fr> window_edges() {
  const Fr two = from_integer(2);
  std::vector<Fr> values = {inverse(two), from_words({0, 0, 0, kModulus[3] / 2}),
                            from_words({0, 0, 0, (kModulus[3] / 2) + 1})};
  for (unsigned bit = 0; bit < 255; ++bit) values.push_back(power(two, bit));
  for (unsigned width = 2; width <= 26; ++width) {
    Fr value = kZero;
    for (unsigned bit = width - 1; bit < 254; bit += width) value = value + power(two, bit);
    values.push_back(value);
  }
  return around(values);
}

/// s * s = y, where s sums all other variables with the sign that `negative` gives each. So every
/// query holds one point and its opposite, over and over.
Circuit twins(Values values, bool (*negative)(std::uint32_t)) {
  constexpr std::uint32_t kCount = 1500;
  return listed(2, kCount + 1, std::move(values), [negative](Tile& tile) {
    std::vector<Term> sum(kCount);
    for (std::uint32_t i = 0; i < kCount; ++i) sum[i] = aux(i, negative(i) ? -1 : 1);
    tile.add_row(sum, sum, std::vector{aux(kCount)});
  });
}

void add_twins(std::vector<Corner>& list) {
  const std::pair<std::string, bool (*)(std::uint32_t)> keys[] = {
      {"equal points", [](std::uint32_t) { return false; }},
      {"opposite points", [](std::uint32_t i) { return i % 2 == 1; }},
      {"equal and opposite points", [](std::uint32_t i) { return i % 7 >= 4; }}};
  const std::pair<std::string, Values> witnesses[] = {
      {"ones", always(kOne)}, {"one value", always(inverse(from_integer(3)))}, {"mixed", mixed}};
  for (const auto& key : keys) {
    for (const auto& values : witnesses) {
      list.push_back(
          {key.first + " times " + values.first, [=] { return twins(values.second, key.second); }});
    }
  }
}

Circuit inputs_on_both_sides() {
  constexpr std::uint32_t kInputs = 200;
  return listed(kInputs, 2 * kInputs, mixed, [](Tile& tile) {
    for (std::uint32_t i = 0; i < kInputs; ++i) {
      tile.add_row({input(i, 5), aux(i, -3)}, {input(i - (i % 3)), aux(i / 2)}, {aux(kInputs + i)});
    }
  });
}

}  // namespace

Circuit mixed_circuit(std::uint32_t count) { return products(count, mixed); }

std::vector<Corner> corners() {
  std::vector<Corner> list = {
      {"no constraint", [] { return listed(1, 0, mixed, [](Tile&) {}); }},
      {"one constraint", [] { return products(1, full_width); }},
      {"one constraint and no input but the one", [] { return products(1, full_width, 1); }},
      {"no input but the one", [] { return products(100, mixed, 1); }},
      {"inputs in A and B", inputs_on_both_sides},
      {"all zeros", [] { return products(300, always(kZero)); }},
      {"all ones", [] { return products(1200, always(kOne)); }},
      {"all minus ones", [] { return products(300, always(-kOne)); }},
      {"all bits", [] { return products(1200, bits); }},
      {"one repeated full-width value",
       [] { return products(1200, always(inverse(from_integer(5)))); }},
      {"edges of packed codes", [] { return products_of(code_edges()); }},
      {"edges of windows", [] { return products_of(window_edges()); }},
      {"an empty B query",
       [] { return listed(2, 1, full_width, [](Tile& t) { t.add_row({aux(0)}, {}, {}); }); }},
      {"the identity in every query",
       [] {
         return listed(2, 5, mixed, [](Tile& tile) {
           const auto cancelling = {aux(0), aux(1), aux(1, -1), aux(2), aux(2, -1)};
           tile.add_row(cancelling, cancelling, {aux(3)});
         });
       }},
  };
  add_twins(list);
  for (unsigned log = 2; log <= 12; ++log) {
    const std::string name = "a full domain of 2^" + std::to_string(log);
    list.push_back({name, [log] { return mixed_circuit((1U << log) - 2); }});
    list.push_back({name + " and one row more", [log] { return mixed_circuit((1U << log) - 1); }});
  }
  return list;
}

QuerySums expected_sums(const VerifyingKey& vk, const Assignment& assignment) {
  const Secrets secrets = make_secrets(SetupOptions{}.seed);
  const std::size_t domain = std::bit_ceil(assignment.a.size());
  const Fr root = root_of_unity(std::countr_zero(domain));

  // The barycentric formula, with the sum kept as one fraction.
  const auto at_tau = [&](const std::vector<Fr>& rows) {
    Fr numerator = kZero;
    Fr denominator = kOne;
    Fr point = kOne;
    for (const Fr& value : rows) {
      numerator = (numerator * (secrets.tau - point)) + (value * point * denominator);
      denominator = denominator * (secrets.tau - point);
      point = point * root;
    }
    return numerator * inverse(denominator * from_words({domain})) *
           (power(secrets.tau, domain) - kOne);
  };
  const Fr a = at_tau(assignment.a);
  const Fr b = at_tau(assignment.b);

  // delta * H is a * b - c, and delta * L is beta * a + alpha * b + c less the inputs' part.
  const G1& g1 = *blst_p1_generator();
  G1 inputs_part{};
  for (std::size_t i = 0; i < vk.ic.size(); ++i) {
    inputs_part = inputs_part + (assignment.inputs[i] * jacobian(vk.ic[i]));
  }
  const G1 delta_times_sum =
      (((a * b) + (secrets.beta * a) + (secrets.alpha * b)) * g1) + (-secrets.gamma * inputs_part);
  return {.a = a * g1,
          .b_g1 = b * g1,
          .b_g2 = b * *blst_p2_generator(),
          .h_and_l = inverse(secrets.delta) * delta_times_sum};
}

}  // namespace sealant::test
