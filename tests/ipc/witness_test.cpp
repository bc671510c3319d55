#include <catch2/catch_test_macros.hpp>
#include <cstring>
#include <filesystem>
#include <random>

#include "ipc/witness/codes.h"
#include "ipc/witness/file.h"
#include "ipc/witness/scalar.h"
#include "tests/ipc/support.h"
#include "tests/support/files.h"

namespace sealant::test {
namespace {

using namespace witness;

/// Extents in private memory, dirty as a reused segment is.
struct Extents {
  Extents(std::size_t count, std::size_t extent_bytes)
      : memory(count, std::vector<Scalar>(extent_bytes / sizeof(Scalar), {~0UL, ~0UL, ~0UL, ~0UL})),
        writer(starts(), extent_bytes) {}

  std::vector<std::byte*> starts() {
    std::vector<std::byte*> out;
    out.reserve(memory.size());
    for (auto& extent : memory) out.push_back(reinterpret_cast<std::byte*>(extent.data()));
    return out;
  }

  View view(Shape shape) {
    std::vector<Extent> used;
    for (std::byte* start : starts()) used.emplace_back(start, writer.used_bytes()[used.size()]);
    return {shape, used};
  }

  std::vector<std::vector<Scalar>> memory;
  ExtentWriter writer;
};

BlockHeader& header_of(const View& view, Vector vector, std::size_t block = 0) {
  return reinterpret_cast<BlockHeader*>(
      const_cast<std::byte*>(view.blocks(vector)[block].payload))[-1];
}

TEST_CASE("Packed bytes are those that the format describes") {
  Plain plain = Plain::random({0, 0, 0}, 0, 1);
  Scalar near_one = montgomery(1);
  near_one[3] ^= 1;
  for (int value = -8; value <= 8; ++value) plain.scalars[0].push_back(montgomery(value));
  plain.scalars[0].push_back(near_one);
  const std::uint64_t noisy_bits = ~std::uint64_t{1};
  Source source = plain.source();
  source.b_input_density = {&noisy_bits, 1};
  const Buffer buffer(source);
  const View view = buffer.view();

  const Block& block = view.blocks(Vector::inputs)[0];
  REQUIRE(block.encoding == Encoding::packed);
  CHECK(block.escapes == 3);
  const std::array<Scalar, 4> expected = {Scalar{0x76543210fedcba98, 0x88, 0, 0}, montgomery(-8),
                                          montgomery(8), near_one};
  CHECK(std::memcmp(block.payload, expected.data(), sizeof expected) == 0);
  const Scalar clean_bits = {0x3fffe, 0, 0, 0};
  CHECK(std::memcmp(view.blocks(Vector::b_input_density)[0].payload, &clean_bits, 32) == 0);
  for (int value = -7; value <= 7; ++value) CHECK(small_scalar(value) == montgomery(value));
}

TEST_CASE("Full-width values travel raw, and bits take half a byte") {
  Plain plain = Plain::random({70'000, 1, 0}, 1, 2);
  plain.scalars[3].assign(70'000, montgomery(1));
  const Buffer buffer(plain.source());
  const View view = buffer.view();
  CHECK(view.blocks(Vector::a)[0].encoding == Encoding::raw);
  CHECK(view.blocks(Vector::b)[0].encoding == Encoding::packed);
  CHECK(view.extents()[0].size() < (70'000 * (32 + 32 + 0.5)) + 1024);
  CHECK(Plain::decode(view) == plain);
}

TEST_CASE("Any witness fits the estimated extents, and comes back the same") {
  const TempDir dir;
  std::mt19937 draw(3);
  for (unsigned round = 0; round < 40; ++round) {
    const auto size = [&] {
      return static_cast<std::uint32_t>(draw() % (round % 8 == 0 ? 70'000 : 700));
    };
    const Shape shape =
        round < 2 ? Shape{64 * round, 1, 256 * round} : Shape{size(), 1 + size() % 200, size()};
    const Plain plain =
        Plain::random(shape, std::array{0.0, 0.015, 0.5, 0.97, 1.0}[round % 5], round);
    const std::size_t extent_bytes = std::size_t{8192} << draw() % 8;
    INFO("round " << round);

    Extents direct(estimate_extents(plain.source(), extent_bytes), extent_bytes);
    direct.writer.append(plain.source(), 4);
    REQUIRE_FALSE(direct.writer.overflowed());
    CHECK(Plain::decode(direct.view(shape)) == plain);
    CHECK(direct.memory.size() <= 2 + (direct.writer.total_bytes() * 3 / 2 / extent_bytes));

    witness::write_file(dir / "witness", plain.source());
    const File encoded(dir / "witness");
    Extents copied(estimate_extents(encoded, extent_bytes), extent_bytes);
    copied.writer.append(encoded, 4);
    REQUIRE_FALSE(copied.writer.overflowed());
    CHECK(Plain::decode(copied.view(shape)) == plain);
  }
}

TEST_CASE("A writer that overflows knows how many extents a second try needs") {
  const Plain plain = Plain::random({5000, 3, 5000}, 0.5, 4);
  Extents first(2, 16384);
  first.writer.append(plain.source());
  REQUIRE(first.writer.overflowed());
  Extents second(first.writer.extents_needed(), 16384);
  second.writer.append(plain.source());
  REQUIRE_FALSE(second.writer.overflowed());
  CHECK(second.writer.total_bytes() == first.writer.total_bytes());
  CHECK(Plain::decode(second.view({5000, 3, 5000})) == plain);
}

TEST_CASE("A view refuses blocks that do not make a witness") {
  Shape shape{300, 2, 200};
  Extents extents(8, 8192);  // Blocks of 64 values.
  extents.writer.append(Plain::random(shape, 0.1, 5).source());
  const View good = extents.view(shape);
  const auto refused = [&](const char* words, const std::function<void()>& damage) {
    const auto saved = extents.memory;
    damage();
    check_error(Code::witness_malformed, words, [&] { Plain::decode(extents.view(shape)); });
    for (std::size_t i = 0; i < saved.size(); ++i)
      std::ranges::copy(saved[i], extents.memory[i].begin());
    shape = good.shape();
  };
  BlockHeader& a = header_of(good, Vector::a, 1);
  refused("magic number", [&] { ++a.magic; });
  refused("unknown vector", [&] { a.vector = Vector{8}; });
  refused("unknown encoding", [&] { a.encoding = Encoding{3}; });
  refused("unknown encoding", [&] { a.reserved = 1; });
  refused("cannot take", [&] { a.encoding = Encoding::bits; });
  refused("no values", [&] { a.count = 0; });
  refused("too many", [&] { a.count = kMaxBlockValues + 1; });
  refused("more escapes", [&] { a.escapes = 65; });
  refused("cut short", [&] { a.count = a.escapes = kMaxBlockValues; });
  refused("vector a has value 63 twice", [&] { --a.first; });
  refused("vector a lacks value 64 of 300", [&] { a.first = 0xffffffff; });
  refused("inside a word", [&] { header_of(good, Vector::b_aux_density).first = 1; });
  refused("vector aux lacks value 200", [&] { ++shape.aux; });
  refused("more than its 299", [&] { --shape.rows; });
  refused("escapes that it declares", [&] { std::memset(&a + 1, 0x88, 32); });
  refused("escapes that it declares", [&] { std::memset(&a + 1, 0, 32); });
}

TEST_CASE("The modulus is no value, and one less is") {
  for (const double full_width_share : {0.0, 1.0}) {
    Plain plain = Plain::random({70'000, 1, 1}, full_width_share, 6);
    Scalar& value = plain.scalars[3][69'999];
    value = kModulus;
    const auto round_trip = [&] { return Plain::decode(Buffer(plain.source()).view()); };
    check_error(Code::value_not_in_field, "Value 69999 of vector b", round_trip);
    --value[0];
    CHECK(round_trip() == plain);
  }
}

TEST_CASE("Vectors whose lengths contradict each other are refused") {
  const Plain plain = Plain::random({10, 1, 100}, 0, 7);
  Source source = plain.source();
  source.c = source.c.first(9);
  check_error(Code::bad_argument, "differ in length", [&] { Buffer{source}; });
  source = plain.source();
  source.b_aux_density = source.b_aux_density.first(1);
  check_error(Code::bad_argument, "density is too short", [&] { Buffer{source}; });
}

TEST_CASE("Witness files are whole or absent, and damage is named") {
  const TempDir dir;
  const std::string path = dir / "témoin 1.witness";
  const Plain plain = Plain::random({1000, 5, 900}, 0.1, 8);
  FileWriter(path, {1000, 5, 900}).append(plain.source());
  CHECK(std::filesystem::is_empty(dir.path()));
  witness::write_file(path, plain.source());
  CHECK(Plain::read(path) == plain);

  const std::string good = read_file(path);
  const auto refused = [&](Code code, const char* words, const std::string& bytes) {
    write_file(path, bytes);
    check_error(code, words, [&] { File{path}; });
  };
  refused(Code::witness_malformed, "is empty", "");
  refused(Code::witness_malformed, "only zeros", std::string(good.size(), '\0'));
  refused(Code::witness_malformed, "HTML", "\r\n<!DOCTYPE html>");
  refused(Code::witness_malformed, "inside its header", good.substr(0, 40));
  refused(Code::witness_malformed, "cut short", good.substr(0, good.size() - 32));
  refused(Code::witness_malformed, "too long", good + "\n");
  refused(Code::witness_malformed, "témoin 1.witness: ", std::string(good).replace(64, 1, "x"));
  refused(Code::unsupported_version, "format 2", std::string(good).replace(8, 1, "\2"));
  check_error(Code::bad_argument, "is a folder", [&] { File{dir.path()}; });
  check_error(Code::not_found, "absent", [&] { File{dir / "absent"}; });
  check_error(Code::not_found, "Cannot write", [&] { FileWriter(dir / "absent/w", {}); });
}

TEST_CASE("A witness file that is cut short while it is copied gives an error that names it") {
  /// Cuts the file just before it takes its third block.
  struct Cutter : Writer {
    Cutter(std::string file, std::uint32_t block_values)
        : Writer(block_values), path(std::move(file)) {}
    void store(std::size_t bytes, const Fill& fill) override {
      if (++blocks == 3) std::filesystem::resize_file(path, 4096);
      fill(std::vector<std::byte>(bytes).data());
    }
    std::string path;
    std::atomic<unsigned> blocks = 0;
  };
  const TempDir dir;
  const std::string path = dir / "cut.witness";
  const Plain plain = Plain::random({200'000, 5, 200'000}, 0.1, 9);
  // Blocks that go as they are, and blocks that are cut smaller.
  for (const std::uint32_t block_values : {kMaxBlockValues, 64U}) {
    for (const unsigned threads : {1U, 2U}) {
      witness::write_file(path, plain.source());
      Cutter cutter(path, block_values);
      check_error(Code::witness_malformed, "cut.witness was cut short after it was opened",
                  [&] { cutter.append(File(path), threads); });
    }
  }
}

TEST_CASE("Numbers become the scalars that blst makes of them") {
  CHECK(parse_scalar("0") == montgomery(0));
  CHECK(parse_scalar("0123456789012") == montgomery(123456789012));
  CHECK(parse_scalar("0XfF") == montgomery(255));
  const std::string modulus =
      "52435875175126190479447740508185965837690552500527637822603658699938581184513";
  CHECK(parse_scalar(modulus.substr(0, modulus.size() - 1) + "2") == montgomery(-1));
  for (const std::string& bad :
       {modulus, modulus + "00", std::string("0x"), std::string("-1"), std::string("1f")}) {
    CHECK_FALSE(parse_scalar(bad));
  }
  CHECK(scalar_from_bytes(std::array<std::uint8_t, 32>{1, 2}) == montgomery(513));
  CHECK(random_scalar() != random_scalar());
}

}  // namespace
}  // namespace sealant::test
