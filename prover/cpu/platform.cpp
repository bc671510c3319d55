// The CPU as a platform: its one device, and the work on points that needs no back end.
#include "prover/platform.h"

#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <format>

#include "prover/butterflies.h"
#include "prover/cpu/backend.h"
#include "prover/cpu/buckets.h"
#include "prover/cpu/signed_scalar.h"
#include "prover/decode.h"
#include "prover/group.h"
#include "prover/parallel.h"

namespace sealant::prover {
namespace {

using cpu::SignedScalar;

constexpr std::size_t kPointsPerTask = 1024;

/// Every digit's multiple of the generator, for each window of a scalar.
template <class Affine>
class GeneratorTable {
 public:
  explicit GeneratorTable(unsigned width)
      : width_(width), multiples_(std::size_t{SignedScalar::digit_count(width)} << (width - 1)) {
    std::vector<Point<Affine>> window(std::size_t{1} << (width - 1));
    Point<Affine> unit = *Curve<Affine>::generator();
    for (std::size_t first = 0; first < multiples_.size(); first += window.size()) {
      const Affine step = affine(unit);
      window[0] = unit;
      for (std::size_t i = 1; i < window.size(); ++i) {
        Curve<Affine>::add_affine(&window[i], &window[i - 1], &step);
      }
      // To blst, a null second pointer means that the first names an array.
      const std::array<const Point<Affine>*, 2> array = {window.data(), nullptr};
      Curve<Affine>::all_to_affine(&multiples_[first], array.data(), window.size());
      unit = window.back() + window.back();
    }
  }

  void multiply(std::span<const Fr> scalars, std::byte* out) const {
    const std::vector<SignedScalar> digits(scalars.begin(), scalars.end());
    cpu::Buckets<Affine> products(digits.size());
    for (unsigned window = 0; window < SignedScalar::digit_count(width_); ++window) {
      const Affine* multiples = &multiples_[std::size_t{window} << (width_ - 1)];
      for (std::uint32_t i = 0; i < digits.size(); ++i) {
        const std::int32_t digit = digits[i].digit(window, width_);
        if (digit != 0) products.add(i, multiples[std::abs(digit) - 1], digit < 0);
      }
    }
    products.settle();
    for (std::uint32_t i = 0; i < digits.size(); ++i) {
      const Affine* product = products.sum(i);
      encode(product != nullptr ? *product : Affine{}, out + (i * sizeof(Affine)));
    }
  }

 private:
  unsigned width_;
  std::vector<Affine> multiples_;
};

/// A wide table takes a tenth of a second or more to make, which only many scalars repay.
template <class Affine>
const GeneratorTable<Affine>& table_for(std::size_t scalars) {
  if (scalars < (std::size_t{1} << 15)) {
    static const GeneratorTable<Affine> narrow(8);
    return narrow;
  }
  static const GeneratorTable<Affine> wide(13);
  return wide;
}

template <class Affine>
void multiply_all(std::span<const Fr> scalars, std::span<std::byte> points) {
  const auto& table = table_for<Affine>(scalars.size());
  parallel_ranges(scalars.size(), kPointsPerTask, [&](std::size_t begin, std::size_t end) {
    table.multiply(scalars.subspan(begin, end - begin), &points[begin * sizeof(Affine)]);
  });
}

constexpr std::size_t kProductsPerTask = 32;

G1 multiple(const Fr& scalar, const G1Affine& point) {
  return scalar == kOne ? jacobian(point) : scalar * jacobian(point);
}

class CpuPlatform final : public Platform {
 public:
  [[nodiscard]] std::string name() const override { return "cpu"; }

  [[nodiscard]] std::vector<Device> devices() const override {
    const auto memory = static_cast<std::uint64_t>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE));
    return {{.id = "cpu",
             .name = std::format("CPU, {} threads", thread_count()),
             .total_bytes = memory}};
  }

  std::unique_ptr<Backend> open(const BackendOptions& /*options*/) override {
    return cpu::make_backend();
  }

  Pin pin(std::span<std::byte> /*memory*/) override { return {}; }

  std::optional<std::size_t> decode_points(Group group, std::span<std::byte> points) override {
    return decode_in_place(group, points);
  }

  bool vouches_for(Group /*group*/, std::span<const std::byte> /*points*/) override {
    return false;
  }

  void multiply_generator(Group group, std::span<const Fr> scalars,
                          std::span<std::byte> points) override {
    if (group == Group::g1) {
      multiply_all<G1Affine>(scalars, points);
    } else {
      multiply_all<G2Affine>(scalars, points);
    }
  }

  void multiply_points(std::span<G1Affine> points, std::span<const Fr> scalars) override {
    parallel_ranges(points.size(), kProductsPerTask, [&](std::size_t begin, std::size_t end) {
      for (std::size_t i = begin; i < end; ++i) points[i] = affine(multiple(scalars[i], points[i]));
    });
  }

  void run_butterflies(const Butterflies& pairs, std::span<const Fr> scalars) override {
    parallel_ranges(pairs.count, kProductsPerTask, [&](std::size_t begin, std::size_t end) {
      for (auto i = static_cast<std::uint32_t>(begin); i < end; ++i) {
        const G1 left = multiple(scalars[pairs.scalar(i)], *pairs.left(i));
        G1 right = multiple(scalars[pairs.scalar(i) + 1], *pairs.right(i));
        *pairs.left(i) = affine(left + right);
        blst_p1_cneg(&right, true);
        *pairs.right(i) = affine(left + right);
      }
    });
  }
};

}  // namespace

std::unique_ptr<Platform> make_cpu_platform() { return std::make_unique<CpuPlatform>(); }

}  // namespace sealant::prover
