// The files in vectors/ are as the release writes them, and every later version must read them.
// The Rust client is tested against the same files.
#include <catch2/catch_test_macros.hpp>
#include <numeric>
#include <random>

#include "ipc/control/messages.h"
#include "ipc/witness/file.h"
#include "tests/ipc/support.h"
#include "tests/support/files.h"

namespace sealant::test {
namespace {

using namespace ipc;

std::string sample_path(std::string_view name) { return SEALANT_VECTORS "/" + std::string(name); }

std::string sample_packet(const Body& body) {
  return read_file(sample_path(std::string(name(body)) + ".bin"));
}

filecoin::Bytes32 filled(std::uint8_t byte) {
  filecoin::Bytes32 bytes{};
  bytes.fill(byte);
  return bytes;
}

std::vector<Body> sample_bodies() {
  PartitionProved proved{5, 2};
  std::iota(proved.affine.begin(), proved.affine.end(), 0);
  std::iota(proved.compressed.begin(), proved.compressed.end(), 64);
  return {Hello{1, "lotus-worker é"},
          Welcome{1, "0.1.0", 64 << 20, 240},
          Preload{{"a.params", true}, true},
          Evict{{"b.params", false}},
          OpenJob{{"c.params", true}, 10, Priority::window_post, 1'800'000},
          JobOpened{5, Priority::winning_post},
          RequestLease{5, 70},
          LeaseGranted{8, 70, 64, 6},
          ReleaseLease{8},
          SubmitPartition{5, 2, 8, {4096, 32, 0}, {100, 3, 90}, {1, 2, 3, 4}, {5, 6, 7, 8}},
          Waiting{5, "segments"},
          proved,
          JobResult{5, {{"queue", 7}, {"ntt", 5'000'000'000}}},
          Cancel{5},
          Drain{true},
          Done{},
          Failure{Code::witness_unsatisfied, "Row 7.", 5},
          OpenVanillaJob{{filecoin::Kind::window, 13, filled(1), 0, filled(2), 3, filled(3),
                          filled(4), filled(5)},
                         SrsRef{"d.params", true},
                         1'800'000,
                         {0, 2},
                         witness::Scalar{1, 2, 3, 4},
                         witness::Scalar{5, 6, 7, 8}},
          FaultySectors{5, {7, 5'000'000'000}},
          Prepare{{"e.params", true}, true, true}};
}

Plain sample_witness() {
  Plain plain;
  plain.scalars[0] = {montgomery(1), montgomery(35)};
  for (int i = 0; i < 70; ++i) plain.scalars[1].push_back(montgomery(i % 19 - 9));
  for (int row = 0; row < 3; ++row) {
    plain.scalars[2].push_back(montgomery(100 + row));
    plain.scalars[3].push_back(montgomery(row));
    plain.scalars[4].push_back(montgomery((100 + row) * row));
  }
  plain.densities = {{{0x0123456789abcdef, 0x2a}, {0x2}, {0xfedcba9876543210, 0x15}}};
  return plain;
}

TEST_CASE("Each sample message decodes to its values") {
  const std::vector<Body> bodies = sample_bodies();
  REQUIRE(bodies.size() == std::variant_size_v<Body>);
  for (const Body& body : bodies) {
    INFO(name(body));
    const std::string bytes = sample_packet(body);
    CHECK(encode(decode(as_bytes(bytes))) == encode({100 + body.index(), body}));
  }
}

TEST_CASE("A damaged message is refused or decodes to one that can be sent") {
  std::mt19937 draw(1);
  std::size_t refused = 0;
  std::size_t too_new = 0;
  for (const Body& body : sample_bodies()) {
    const std::string good = sample_packet(body);
    for (int round = 0; round < 500; ++round) {
      std::string bytes = good;
      bytes[draw() % bytes.size()] = static_cast<char>(draw());
      if (round % 10 == 0) bytes.resize(draw() % bytes.size());
      std::vector<std::byte> again;
      try {
        again = encode(decode(as_bytes(bytes)));
      } catch (const Error& error) {
        ++(error.code() == Code::unsupported_version ? too_new : refused);
        continue;
      }
      if (encode(decode(again)) != again) FAIL(name(body) << " changes in round " << round);
    }
  }
  CHECK(refused > 1000);
  CHECK(too_new > 10);
}

TEST_CASE("The sample witness file holds its values, and is what the writer makes of them") {
  const std::string path = sample_path("small.witness");
  CHECK(Plain::read(path) == sample_witness());
  const TempDir dir;
  witness::write_file(dir / "new", sample_witness().source());
  CHECK(read_file(dir / "new") == read_file(path));
}

}  // namespace
}  // namespace sealant::test
