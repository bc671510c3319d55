// The part of backend_suite.h that works on single points and on the public data.
#include <fcntl.h>
#include <sys/mman.h>

#include <algorithm>
#include <catch2/catch_test_macros.hpp>
#include <cstring>

#include "io/base/system.h"
#include "prover/field.h"
#include "prover/group.h"
#include "prover/parallel.h"
#include "prover/setup/params_file.h"
#include "tests/support/backend_suite.h"
#include "tests/support/files.h"
#include "tests/support/proving.h"
#include "tests/support/vectors.h"

namespace sealant::test {

using namespace prover;

namespace {

using Bytes = std::vector<std::byte>;

template <class Affine>
constexpr Group kGroup = std::is_same_v<Affine, G1Affine> ? Group::g1 : Group::g2;

template <class Affine>
bool same(const Affine& p, const Affine& q) {
  return std::memcmp(&p, &q, sizeof(Affine)) == 0;
}

template <class Affine>
Bytes encoded(const std::vector<Affine>& points) {
  Bytes bytes(points.size() * sizeof(Affine));
  for (std::size_t i = 0; i < points.size(); ++i) encode(points[i], &bytes[i * sizeof(Affine)]);
  return bytes;
}

Bytes bytes_of(const std::string& text) {
  const auto bytes = std::as_bytes(std::span(text));
  return {bytes.begin(), bytes.end()};
}

/// 0, G, 2G, ...
template <class Affine>
std::vector<Affine> multiples(std::size_t count) {
  std::vector<Affine> points;
  for (Point<Affine> p{}; points.size() < count; p = p + *Curve<Affine>::generator()) {
    points.push_back(affine(p));
  }
  return points;
}

template <class Affine>
struct Decoded {
  std::vector<Affine> points;
  std::optional<std::size_t> first_bad;
};

template <class Affine>
Decoded<Affine> decode_on(Platform& platform, const Bytes& bytes) {
  const HostMemory memory(bytes.size());
  std::ranges::copy(bytes, memory.bytes().begin());
  const Pin pin = platform.pin(memory.bytes());
  const bool vouched = platform.vouches_for(kGroup<Affine>, memory.bytes());
  const auto first_bad = platform.decode_points(kGroup<Affine>, memory.bytes());
  CHECK(vouched == (platform.name() == "cuda" && !first_bad));
  return {{memory.as<Affine>().begin(), memory.as<Affine>().end()}, first_bad};
}

template <class Affine>
Bytes multiply_on(Platform& platform, const std::vector<Fr>& scalars) {
  Bytes bytes(scalars.size() * sizeof(Affine));
  platform.multiply_generator(kGroup<Affine>, scalars, bytes);
  return bytes;
}

/// Adds the base field's modulus to a big-endian coordinate.
void add_modulus(std::byte* coordinate) {
  const Bytes modulus = from_hex(
      "1a0111ea397fe69a4b1ba7b6434bacd764774b84f38512bf6730d2a0f6b0f6241eabfffeb153ffffb9feffffffff"
      "aaab");
  unsigned carry = 0;
  for (std::size_t i = modulus.size(); i-- > 0; carry >>= 8) {
    carry += std::to_integer<unsigned>(coordinate[i]) + std::to_integer<unsigned>(modulus[i]);
    coordinate[i] = std::byte(carry);
  }
}

template <class Affine>
void check_bad_encodings(Platform& platform) {
  const Bytes good = encoded(multiples<Affine>(1100));
  // Both damaged points have a first coordinate to which the modulus adds without reaching a flag.
  std::vector<std::size_t> places;
  for (std::size_t i : {300, 1050}) {
    while (good[i * sizeof(Affine)] > std::byte{4}) ++i;
    places.push_back(i);
  }
  const auto check = [&](const std::string& what, const std::function<void(std::byte*)>& damage) {
    INFO(what);
    Bytes bytes = good;
    for (const std::size_t i : places) damage(&bytes[i * sizeof(Affine)]);
    const auto decoded = decode_on<Affine>(platform, bytes);
    CHECK(decoded.first_bad == places[0]);
    for (const std::size_t i : places) {
      CHECK(std::memcmp(&decoded.points[i], &bytes[i * sizeof(Affine)], sizeof(Affine)) == 0);
    }
  };
  const auto identity_with = [](std::size_t at, std::byte bits) {
    return [=](std::byte* p) {
      encode(Affine{}, p);
      p[at] |= bits;
    };
  };
  check("off the curve", [](std::byte* p) { p[sizeof(Affine) - 1] ^= std::byte{1}; });
  check("zeros", [](std::byte* p) { std::fill_n(p, sizeof(Affine), std::byte{0}); });
  for (const std::byte flag : {std::byte{0x80}, std::byte{0x40}, std::byte{0x20}}) {
    check("a flag", [flag](std::byte* p) { p[0] |= flag; });
  }
  check("the identity, compressed", identity_with(0, std::byte{0x80}));
  check("the identity with a sign", identity_with(0, std::byte{0x20}));
  check("the identity with an x", identity_with(1, std::byte{1}));
  check("the identity with a y", identity_with(sizeof(Affine) - 1, std::byte{1}));
  for (std::size_t at = 0; at < sizeof(Affine); at += sizeof(blst_fp)) {
    check("an unreduced coordinate", [at](std::byte* p) { add_modulus(p + at); });
  }
}

template <class Affine>
void check_multiples(Platform& platform) {
  setup::Random random(3);
  std::vector<Fr> scalars = {kZero, kOne, -kOne, inverse(from_integer(2)), kZero};
  for (unsigned bit = 1; bit < 255; bit += 3) scalars.push_back(power(from_integer(2), bit));
  const std::size_t edges = scalars.size();
  // A platform may change its method with the number of scalars.
  for (const std::size_t count : {edges, std::size_t{33'333}}) {
    while (scalars.size() < count) scalars.push_back(setup::random_scalar(random));
    const Bytes bytes = multiply_on<Affine>(platform, scalars);
    for (std::size_t i = 0; i < count; i += i < edges ? 1 : 331) {
      INFO("scalar " << i << " of " << count);
      const Bytes expected = encoded<Affine>({affine(scalars[i] * *Curve<Affine>::generator())});
      CHECK(std::memcmp(expected.data(), &bytes[i * sizeof(Affine)], sizeof(Affine)) == 0);
    }
  }
}

template <class Affine>
void check_zkcrypto(Platform& platform, std::string_view file) {
  const Bytes bytes = bytes_of(read_file(data_file(file)));
  const std::vector<Affine> expected = multiples<Affine>(1000);
  const auto decoded = decode_on<Affine>(platform, bytes);
  CHECK_FALSE(decoded.first_bad);
  CHECK(std::ranges::equal(decoded.points, expected, same<Affine>));

  std::vector<Fr> scalars(expected.size());
  for (std::size_t i = 0; i < scalars.size(); ++i) scalars[i] = from_words({i});
  CHECK((multiply_on<Affine>(platform, scalars) == bytes));
}

/// Proves `scalars` as the aux values of a witness with one empty row, under an SRS that has these
/// bases in each of its queries.
QuerySums sums_over(Platform& platform, Backend& backend, const std::vector<Fr>& scalars,
                    std::vector<G1Affine> g1, std::vector<G2Affine> g2) {
  const auto count = static_cast<std::uint32_t>(scalars.size());
  g1.resize(count);
  g2.resize(count);
  std::vector<G1Affine> with_input = g1;
  with_input.insert(with_input.begin(), G1Affine{});

  const std::array sections = {encoded<G1Affine>({*blst_p1_affine_generator()}), encoded(g1),
                               encoded(with_input), encoded(g1), encoded(g2)};
  const auto generate = [&](const setup::PointSink& sink) {
    for (std::size_t i = 0; i < sections.size(); ++i) sink(kQueries[i], 0, sections[i]);
    const G1Affine p = *blst_p1_affine_generator();
    const G2Affine q = *blst_p2_affine_generator();
    return VerifyingKey{p, p, q, q, p, q, {p}};
  };
  const Fd file(memfd_create("params", 0));
  setup::write_params_file({.ic = 1, .h = 1, .l = count, .a = count + 1, .b = count}, file.get(),
                           "p", generate);
  const auto srs = load_srs(file.get(), "p", platform);

  const std::vector<std::uint64_t> all(divide_up(count, 64), ~std::uint64_t{0});
  const std::vector<Fr> zeros(2);
  const auto densities = std::make_shared<const Densities>(Densities{all, {0}, all});
  const PinnedWitness witness(platform, {{kOne}, scalars, zeros, zeros, zeros, densities});
  return prove_one(backend, *srs, make_partition(srs->sizes, witness.view(), nullptr));
}

}  // namespace

void check_point_work(Platform& platform) {
  SECTION("multiples in G1") { check_multiples<G1Affine>(platform); }
  SECTION("multiples in G2") { check_multiples<G2Affine>(platform); }
  SECTION("bad encodings in G1") { check_bad_encodings<G1Affine>(platform); }
  SECTION("bad encodings in G2") { check_bad_encodings<G2Affine>(platform); }
}

void check_encoding_vectors(Platform& platform) {
  SECTION("G1") {
    check_zkcrypto<G1Affine>(platform, "zkcrypto/g1_uncompressed_valid_test_vectors.dat");
  }
  SECTION("G2") {
    check_zkcrypto<G2Affine>(platform, "zkcrypto/g2_uncompressed_valid_test_vectors.dat");
  }
  SECTION("the Sapling parameters") {
    const auto path = data_file("zcash/sapling-output.params");
    const auto srs = load_srs(open_file(path, O_RDONLY).get(), "sapling", platform);
    CHECK(srs->sizes == SrsSizes{.ic = 6, .h = 8191, .l = 7821, .a = 6298, .b = 4850});
    CHECK_FALSE(srs->insecure);

    const Bytes file = bytes_of(read_file(path));
    std::size_t offset = 1444;
    const auto check_section = [&](const auto& points) {
      const Bytes bytes = encoded(std::vector(points.begin(), points.end()));
      CHECK(std::ranges::equal(bytes, std::span(file).subspan(offset + 4, bytes.size())));
      offset += 4 + bytes.size();
    };
    for (const Query query : {Query::h, Query::l, Query::a, Query::b_g1})
      check_section(points_of(*srs, query));
    check_section(points_of<G2Affine>(*srs, Query::b_g2));
    CHECK(file.size() - offset == 52'836);
  }
}

void check_msm_vectors(Platform& platform, const BackendOptions& options) {
  const auto backend = platform.open(options);
  SECTION("G1") {
    const auto vectors = g1_msm_vectors();
    CHECK(vectors.size() > 100);
    for (const auto& vector : vectors) {
      INFO(vector.name);
      const QuerySums sums = sums_over(platform, *backend, vector.scalars, vector.bases, {});
      for (const G1& sum : {sums.a, sums.b_g1, sums.h_and_l}) {
        CHECK(same(affine(sum), vector.expected));
      }
    }
  }
  SECTION("G2") {
    const auto vectors = g2_msm_vectors();
    CHECK(vectors.size() > 10);
    for (const auto& vector : vectors) {
      INFO(vector.name);
      const QuerySums sums = sums_over(platform, *backend, vector.scalars, {}, vector.bases);
      CHECK(same(affine(sums.b_g2), vector.expected));
    }
  }
}

}  // namespace sealant::test
