// The decisions about cards, and the check of what they decode, without an agent.
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <functional>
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

TEST_CASE(
    "cards: the host finds any flipped bit in decoded points, and tells it from a bad point") {
  using prover::Group;
  const Group group = GENERATE(Group::g1, Group::g2);
  const std::size_t point = prover::point_bytes(group);
  const auto host = prover::make_cpu_platform();
  // Three points, the identity among them, repeated until they fill several tasks.
  const std::array<prover::Fr, 3> scalars{{{{3}}, {}, {{5}}}};
  std::vector<std::byte> three(3 * point);
  host->multiply_generator(group, scalars, three);
  std::vector<std::byte> encoded;
  while (encoded.size() < 2 * kMiB) encoded.insert(encoded.end(), three.begin(), three.end());

  std::mt19937_64 random(1);
  const auto flip = [&](std::span<std::byte> bytes) {
    bytes[random() % bytes.size()] ^= std::byte(1U << (random() % 8));
  };
  using Card = std::function<std::optional<std::size_t>(std::span<std::byte>)>;
  const Card sound = [&](std::span<std::byte> some) { return host->decode_points(group, some); };
  const Card flips_after = [&](std::span<std::byte> some) {
    const auto bad = sound(some);
    flip(some);
    return bad;
  };
  // Not in a byte with flags, which the sums leave out.
  const Card flips_before = [&](std::span<std::byte> some) {
    flip(some.subspan(((random() % (some.size() / 48)) * 48) + 1, 47));
    return sound(some);
  };
  const auto decode = [&](std::size_t bytes, const Card& card) {
    std::vector<std::byte> points(encoded.data(), encoded.data() + bytes);
    return decode_checked(group, points, [&] { return card(points); });
  };

  CHECK_FALSE(decode(encoded.size(), sound).bad);
  CHECK_FALSE(decode(encoded.size(), sound).card_was_wrong);
  CHECK(decode(encoded.size(), flips_after).card_was_wrong);
  for (const std::size_t named : {0, 3}) {
    CHECK(decode(3 * point, [&](std::span<std::byte>) { return named; }).card_was_wrong);
    CHECK(decode(3 * point, [&](auto some) { return sound(some).value_or(named); }).card_was_wrong);
  }
  for (int round = 0; round < 500; ++round) {
    CHECK(decode(70 * point, flips_after).card_was_wrong);
    CHECK(decode(70 * point, flips_before).card_was_wrong);
  }

  // Three neighbours: with a flipped bit, of zeros, and of ones.
  encoded[(66 * point) + random() % point] ^= std::byte{1};
  std::fill_n(&encoded[68 * point], point, std::byte{0});
  std::fill_n(&encoded[69 * point], point, std::byte{0xff});
  CHECK(decode(70 * point, sound).bad == 66);
  CHECK_FALSE(decode(70 * point, sound).card_was_wrong);
  std::fill_n(&encoded[5 * point], point, std::byte{0});
  CHECK(decode(70 * point, sound).bad == 5);
  CHECK_FALSE(decode(70 * point, sound).card_was_wrong);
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
