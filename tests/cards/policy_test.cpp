// The decisions about cards, and the check of what they decode, without an agent.
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <cstring>
#include <random>

#include "agent/config/config.h"
#include "agent/devices/checked_decode.h"
#include "agent/policy/dispatcher.h"
#include "agent/policy/health.h"
#include "cuda/cards/code.h"
#include "cuda/sharing.h"
#include "prover/group.h"
#include "prover/platform.h"

namespace sealant::agent {

TEST_CASE("cards: rests grow fourfold up to a day, and a sound day clears them") {
  constexpr Nanoseconds kMinute = 60 * kSecond;
  Rest rest;
  Nanoseconds now = kSecond;
  for (const Nanoseconds minutes : {1, 4, 16, 64, 256, 1024, 1440, 1440}) {
    rest = rest.after_fault("", now);
    CHECK(rest.until - now == minutes * kMinute);
    now = rest.until + kSecond;
  }
  now += 1440 * kMinute;
  CHECK(rest.after_fault("", now).until - now == kMinute);
}

TEST_CASE("cards: a lane without memory is left no work, and takes other work") {
  Dispatcher dispatcher(6);
  const LaneIndex busy = dispatcher.add_lane(0, false);
  const LaneIndex full = dispatcher.add_lane(1, false);
  const LaneSet both = only(busy) | only(full);
  dispatcher.offer({1, Rank{Priority::bulk, kNever, 0, 1}, 1, both});
  REQUIRE(dispatcher.begin(busy));
  dispatcher.offer({2, Rank{Priority::window_post, kNever, 0, 2}, 2, both});
  CHECK(dispatcher.advise(busy) == Dispatcher::Advice::go_on);
  dispatcher.bar(full, 2);
  CHECK(dispatcher.advise(busy) == Dispatcher::Advice::yield);

  dispatcher.offer({3, Rank{Priority::bulk, kNever, 0, 3}, 3, both});
  CHECK(dispatcher.begin(full)->lease == 3);
  dispatcher.end(full);
  CHECK_FALSE(dispatcher.begin(full));
  dispatcher.lift_bars(full);
  CHECK(dispatcher.begin(full)->lease == 2);
}

TEST_CASE("cards: a build runs on later cards of a major version, and as PTX on all later ones") {
  using enum cuda::CardCode;
  const std::string package = "sm_75 sm_86 sm_90 compute_90";
  CHECK(cuda::code_for("sm_86", package) == machine);
  CHECK(cuda::code_for("sm_89", package) == machine);
  CHECK(cuda::code_for("sm_80", package) == none);
  CHECK(cuda::code_for("sm_70", package) == none);
  CHECK(cuda::code_for("sm_120", package) == ptx);
  CHECK(cuda::code_for("sm_120", "sm_90") == none);
  CHECK(cuda::code_for("sm_86", "native") == ptx);
}

TEST_CASE("cards: the default headroom of a 24 GB card holds three tree builders") {
  using namespace cuda;
  const std::uint64_t free = (24'000 * kMiB) - kContextBytes - Config{}.urgent_gpu_memory;
  const std::uint64_t share = bulk_share(kEveryProofBytes, free, Config{}.gpu_headroom);
  CHECK(free - share >= 3 * kTreeBuilderBytes);
  CHECK(share >= 2 * kEveryProofBytes);
}

TEST_CASE("cards: the host finds any flipped bit in decoded points, and mends it") {
  using prover::Group;
  const Group group = GENERATE(Group::g1, Group::g2);
  const std::size_t point = prover::point_bytes(group);
  const auto host = prover::make_cpu_platform();
  // Three points, the identity among them, repeated until they fill more than one slice.
  const std::array<prover::Fr, 3> scalars{{{{3}}, {}, {{5}}}};
  std::vector<std::byte> three(3 * point);
  host->multiply_generator(group, scalars, three);
  const auto repeated = [&] {
    std::vector<std::byte> all;
    while (all.size() < 13 * kMiB) all.insert(all.end(), three.begin(), three.end());
    return all;
  };
  std::vector<std::byte> encoded = repeated();
  REQUIRE_FALSE(host->decode_points(group, three));
  const std::vector<std::byte> right = repeated();

  std::mt19937_64 random(1);
  int on_host = 0;
  int mistakes = 0;
  const auto decode = [&](std::size_t bytes, bool flips, bool gives_up) {
    std::vector<std::byte> points(encoded.data(), encoded.data() + bytes);
    on_host = mistakes = 0;
    const auto card = [&](std::span<std::byte> some) -> std::optional<std::size_t> {
      const auto bad = host->decode_points(group, some);
      if (flips) some[random() % some.size()] ^= std::byte(1U << (random() % 8));
      return gives_up ? 0 : bad;
    };
    const auto again = [&](std::span<std::byte> some) {
      ++on_host;
      return host->decode_points(group, some);
    };
    const auto bad = decode_checked(group, points, {card, again, [&] { ++mistakes; }});
    if (!bad) CHECK(std::memcmp(points.data(), right.data(), bytes) == 0);
    return bad;
  };

  CHECK_FALSE(decode(right.size(), false, false));
  CHECK(on_host == 0);
  CHECK_FALSE(decode(right.size(), true, false));
  CHECK(mistakes == 1);
  CHECK_FALSE(decode(3 * point, false, true));
  CHECK(mistakes == 1);
  for (int round = 0; round < 500; ++round) {
    CHECK_FALSE(decode(70 * point, true, false));
    CHECK(mistakes == 1);
  }
  encoded.back() ^= std::byte{1};
  CHECK(decode(right.size(), false, false) == (right.size() / point) - 1);
  CHECK(mistakes == 0);
}

TEST_CASE("cards: a lane takes partitions early only while no other has fewer") {
  Dispatcher dispatcher(100);
  const LaneIndex first = dispatcher.add_lane(0, false);
  const LaneIndex second = dispatcher.add_lane(1, false);
  for (LeaseId lease = 1; lease <= 10; ++lease)
    dispatcher.offer({lease, {.job = 1}, 1, only(first) | only(second), 1});
  REQUIRE(dispatcher.begin(first));
  CHECK_FALSE(dispatcher.next(first, true));
  REQUIRE(dispatcher.begin(second));
  CHECK(dispatcher.next(first, true));
  CHECK_FALSE(dispatcher.next(first, true));
  CHECK(dispatcher.next(first));
  for (const bool gets : {true, true, true, false})
    CHECK(dispatcher.next(second, true).has_value() == gets);
}

}  // namespace sealant::agent
