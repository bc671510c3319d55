// How the host's memory is shared out, at the sizes of 32 GiB sectors.
#include "agent/policy/memory_plan.h"

#include <catch2/catch_test_macros.hpp>
#include <random>

#include "agent/policy/budget.h"
#include "prover/filecoin/srs_sizes.h"
#include "prover/prepared/prepare.h"

namespace sealant::agent {
namespace {

using enum Priority;
using Steps = std::vector<UserStep>;

const HostPlan kDefault = plan_host({}, {250 * kGiB});
constexpr std::uint64_t kH = 12 * kGiB;

Rank rank(Priority priority, JobId job) { return {priority, kNever, job, job}; }

FileWish file(std::uint64_t bytes, Priority priority, std::uint64_t held_bytes = 0) {
  const std::uint64_t ring = kDefault.ring_bytes();
  return {.bytes = bytes,
          .ring_bytes = ring,
          .hot_bytes = priority == bulk ? ring + kH + (300 * kMiB) : 0,
          .held_bytes = held_bytes,
          .demand = rank(priority, 1),
          .kept = priority == winning_post};
}

FileWish idle(FileWish wish) {
  wish.demand.reset();
  return wish;
}

const FileWish kWinning = idle(file(183 * kMiB, winning_post, 183 * kMiB));
const FileWish kPorep = file(44 * kGiB, bulk);
const FileWish kWindow = file(57 * kGiB, window_post);

/// With no settings, on a machine that has this much to spare.
MemoryWishes wishes(std::vector<FileWish> files, std::uint64_t spare_bytes = 246 * kGiB) {
  return {.budget_bytes = spare_bytes,
          .shared_bytes = kDefault.budget_bytes,
          .ring_bytes = kDefault.ring_bytes(),
          .vanilla_bytes = kDefault.vanilla_bytes(),
          .pool_bytes = kDefault.pool_bytes(),
          .pool_needed_bytes = 192 * kMiB,
          .files = std::move(files)};
}

UserWish preparing(bool has_turn, LoadState state, filecoin::Kind kind = filecoin::Kind::porep) {
  const prover::SrsSizes sizes = filecoin::srs_sizes(filecoin::counts_at_32gib(kind));
  return {state, prover::prepared::memory_to_prepare(sizes), rank(bulk, 9), true, has_turn};
}

}  // namespace

TEST_CASE("memory: with no settings, a seal has all of H beside two sectors' witnesses") {
  const MemoryPlan plan = plan_memory(wishes({kWinning, kPorep}));
  CHECK(plan.files[0].allowed_bytes == kWinning.bytes);
  CHECK(plan.files[1].allowed_bytes >= kPorep.hot_bytes);
  CHECK(plan.pool_limit_bytes >= 19 * 468'000'000UL);
  CHECK(plan.pool_limit_bytes + kWinning.bytes + plan.files[1].allowed_bytes < 23 * kGiB);
}

TEST_CASE("memory: a WindowPoSt's witness displaces part of H, and its SRS none") {
  FileWish seal = idle(kPorep);
  seal.held_bytes = seal.hot_bytes;
  MemoryWishes now = wishes({kWinning, seal, kWindow});
  now.pool_needed_bytes = 15 * kGiB;
  MemoryPlan plan = plan_memory(now);
  CHECK(plan.files[2].due_bytes == kWindow.ring_bytes);
  CHECK(plan.files[1].due_bytes > 6 * kGiB);
  // Neither takes its part before H has let go of it.
  CHECK(plan.shifting);
  CHECK(plan.pool_room_bytes < kGiB);
  CHECK(plan.files[2].allowed_bytes == 0);

  now.files[1].held_bytes = plan.files[1].due_bytes;
  plan = plan_memory(now);
  CHECK(now.pool_bytes + plan.pool_room_bytes >= 15 * kGiB);
  CHECK(plan.files[2].allowed_bytes == kWindow.ring_bytes);

  // Afterwards H comes back before the next seal asks.
  now.files[2] = idle(file(57 * kGiB, window_post, kWindow.ring_bytes));
  now.pool_needed_bytes = 0;
  CHECK(plan_memory(now).files[1].due_bytes >= seal.hot_bytes);
}

TEST_CASE("memory: preloaded files come on top, and go only for other programs") {
  FileWish preloaded = idle(kWindow);
  preloaded.preloaded = true;
  preloaded.held_bytes = preloaded.bytes;
  MemoryPlan plan = plan_memory(wishes({preloaded, kPorep}));
  CHECK(plan.files[0].allowed_bytes == preloaded.bytes);
  CHECK(plan.files[1].allowed_bytes >= kPorep.hot_bytes);
  CHECK(plan.files[1].allowed_bytes < 15 * kGiB);

  plan = plan_memory(wishes({preloaded, kPorep}, 40 * kGiB));
  CHECK(plan.files[0].due_bytes < 18 * kGiB);
  CHECK(plan.files[1].due_bytes == kPorep.hot_bytes);
}

TEST_CASE("memory: the first job's H goes before a later one's, and before an idle file's") {
  FileWish later = kPorep;
  later.demand = rank(bulk, 2);
  const MemoryPlan plan = plan_memory(wishes({idle(kPorep), later, kPorep}));
  CHECK(plan.files[0].due_bytes == 0);
  CHECK(plan.files[1].due_bytes == later.ring_bytes);
  CHECK(plan.files[2].due_bytes > kH);
}

TEST_CASE("memory: vanilla proofs are read ahead only in their own share, and a PoSt's at once") {
  using enum UserStep;
  MemoryWishes now = wishes({kPorep});
  now.files[0].held_bytes = plan_memory(now).files[0].due_bytes;
  const auto proofs = [](std::uint64_t bytes, Rank demand) {
    return UserWish{LoadState::absent, bytes, demand};
  };
  for (const JobId job : {1, 2, 3}) now.users.push_back(proofs(350 * kMiB, rank(bulk, job)));
  MemoryPlan plan = plan_memory(now);
  CHECK(plan.users == Steps{load, load, wait});
  CHECK(plan.files[0].due_bytes == now.files[0].held_bytes);

  now.users = {proofs(4 * kGiB, rank(bulk, 1)), proofs(kMiB, rank(winning_post, 2))};
  plan = plan_memory(now);
  CHECK(plan.users == Steps{wait, load});
  now.files[0].held_bytes = plan.files[0].due_bytes;
  CHECK(plan_memory(now).users == Steps{load, load});
}

TEST_CASE(
    "memory: in its turn, preparing fits in the place of H, beside a pool that is all in use") {
  using enum UserStep;
  for (const auto kind : {filecoin::Kind::porep, filecoin::Kind::snap}) {
    // With WinningPoSt's files for both 32 and 64 GiB.
    MemoryWishes now = wishes({kWinning, kWinning, kPorep});
    now.pool_needed_bytes = now.pool_bytes;
    now.files[2].held_bytes = plan_memory(now).files[2].due_bytes;
    now.users = {preparing(true, LoadState::absent, kind)};
    MemoryPlan plan = plan_memory(now);
    CHECK(plan.users == Steps{wait});

    now.files[2].held_bytes = plan.files[2].due_bytes;
    plan = plan_memory(now);
    CHECK(plan.users == Steps{load});
    CHECK(plan.pool_limit_bytes == now.pool_bytes);
    CHECK(plan.files[0].allowed_bytes == kWinning.bytes);
    CHECK(plan.files[2].allowed_bytes >= kPorep.ring_bytes);
    CHECK(now.users[0].bytes + now.pool_bytes + now.vanilla_bytes + (2 * kWinning.bytes) +
              plan.files[2].allowed_bytes + (768 * kMiB) <=
          24 * kGiB);
  }
}

TEST_CASE("memory: outside its turn, preparing has only what nothing else would use") {
  using enum UserStep;
  const auto steps = [](const FileWish& seal, LoadState state, std::uint64_t host_memory = 0) {
    MemoryWishes now = wishes({seal});
    if (host_memory != 0) now.budget_bytes = now.shared_bytes = host_memory;
    now.users = {preparing(false, state)};
    return plan_memory(now).users;
  };
  CHECK(steps(kPorep, LoadState::loaded) == Steps{evict});
  CHECK(steps(idle(kPorep), LoadState::absent) == Steps{wait});
  CHECK(steps(kPorep, LoadState::loaded, 60 * kGiB) == Steps{evict});
  CHECK(steps(kPorep, LoadState::loaded, 70 * kGiB) == Steps{none});
  CHECK(steps(kPorep, LoadState::absent, 70 * kGiB) == Steps{load});
}

TEST_CASE("memory: even in its turn, preparing takes nothing that a PoSt has or needs") {
  using enum UserStep;
  MemoryWishes now = wishes({kWinning, kWindow});
  const std::uint64_t most = plan_memory(now).pool_most_bytes;
  now.users = {preparing(true, LoadState::loaded)};
  CHECK(plan_memory(now).pool_most_bytes == most);
  now.pool_needed_bytes = 15 * kGiB;
  CHECK(plan_memory(now).users == Steps{evict});

  FileWish preloaded = idle(kWindow);
  preloaded.preloaded = true;
  preloaded.held_bytes = preloaded.bytes;
  for (const std::uint64_t spare_bytes : {65 * kGiB, 82 * kGiB}) {
    now = wishes({preloaded, kPorep}, spare_bytes);
    now.pool_bytes = now.pool_needed_bytes;
    const std::uint64_t due = plan_memory(now).files[0].due_bytes;
    now.users = {preparing(true, LoadState::loaded)};
    CHECK(plan_memory(now).files[0].due_bytes == due);
    CHECK(plan_memory(now).users == Steps{due == preloaded.bytes ? none : evict});
  }
}

TEST_CASE("memory: whatever is asked, no more is due than the budget has") {
  std::mt19937_64 random(1);
  for (int round = 0; round < 2000; ++round) {
    MemoryWishes now = wishes({}, (4 * kGiB) + (random() % (100 * kGiB)));
    now.pool_bytes = random() % (4 * kGiB);
    now.pool_needed_bytes = random() % (16 * kGiB);
    for (auto count = random() % 6; count > 0; --count) {
      FileWish wish = file(random() % (60 * kGiB), random() % 2 == 0 ? bulk : window_post);
      wish.held_bytes = random() % (wish.bytes + 1);
      wish.preloaded = random() % 4 == 0;
      now.files.push_back(random() % 2 == 0 ? idle(wish) : wish);
    }
    if (random() % 2 == 0) now.users = {preparing(random() % 2 == 0, LoadState::loaded)};
    const MemoryPlan plan = plan_memory(now);
    std::uint64_t all = plan.pool_limit_bytes;
    if (plan.users == Steps{UserStep::none}) all += now.users[0].bytes;
    std::uint64_t shared = all;
    for (std::size_t i = 0; i < now.files.size(); ++i) {
      REQUIRE(plan.files[i].allowed_bytes <= plan.files[i].due_bytes);
      all += plan.files[i].due_bytes;
      shared += now.files[i].preloaded ? 0 : plan.files[i].due_bytes;
    }
    REQUIRE(all <= now.budget_bytes);
    REQUIRE(shared <= now.shared_bytes);
  }
}

}  // namespace sealant::agent
