// The scheduler's decisions, with plain values for time, devices and memory.
#include <algorithm>
#include <catch2/catch_test_macros.hpp>
#include <random>
#include <set>

#include "agent/policy/dispatcher.h"
#include "agent/policy/failed_try.h"
#include "agent/policy/health.h"
#include "agent/policy/pool_ledger.h"
#include "agent/policy/stopwatch.h"

namespace sealant::agent {
namespace {

using enum Priority;
using Advice = Dispatcher::Advice;
using Leases = std::vector<LeaseId>;
using State = PoolLedger::State;

constexpr Nanoseconds kStall = 20 * kSecond;

Rank rank(Priority priority, JobId job) { return {priority, kNever, job, job}; }

/// This user stands for a request whose SRS is not open.
constexpr std::uint32_t kNotLoaded = 100;

bool is_ready(const PoolLedger::Request& request) { return request.uid != kNotLoaded; }

Leases granted(PoolLedger& ledger, Nanoseconds now = 0, PoolLedger::Room room = {1000, 1000}) {
  Leases leases;
  for (const auto& grant : ledger.grant(now, room, is_ready)) leases.push_back(grant.lease);
  return leases;
}

void give_back(PoolLedger& ledger, LeaseId lease) {
  for (SegmentIndex index = 0; index < ledger.slots().size(); ++index) {
    if (ledger.slots()[index].lease == lease) ledger.returned(index, false);
  }
}

}  // namespace

TEST_CASE("turns: the class is inferred from the file's name and its inputs") {
  const std::string post = "v28-proof-of-spacetime-fallback-merkletree-poseidon_hasher-8-8-0-";
  for (const char* hash : {"3ea05428", "50c7368d", "7d739b8c", "559e581f", "b6209862"}) {
    CHECK(infer_priority(post + hash + "ff.params", 3, 1 << 17) == winning_post);
  }
  for (const char* hash : {"0170db1f", "5294475d", "0cfb4f17", "0377ded6", "2627e400"}) {
    CHECK(infer_priority(post + hash + "559e581f.params", 25'840, 1 << 27) == window_post);
  }
  CHECK(infer_priority("renamed.params", 133, 1 << 19) == winning_post);
  CHECK(infer_priority("renamed.params", 133, 1 << 27) == bulk);
  CHECK(infer_priority("v28-stacked-proof-of-replication-x.params", 133, 1 << 19) == bulk);
  CHECK(infer_priority("v28-empty-sector-update-x.params", 133, 1 << 19) == bulk);
}

TEST_CASE("turns: class, then deadline, then a fair turn") {
  Turns turns;
  std::vector<Rank> backlog;
  for (JobId job = 1; job <= 100; ++job) backlog.push_back(turns.open(job, "greedy", bulk, 10));
  for (std::size_t done = 0; done < 50; ++done) {
    turns.served(backlog[done], 10);
    turns.close(backlog[done], "greedy");
  }
  const std::set<Rank> waiting(backlog.begin() + 50, backlog.end());
  turns.served(backlog[99], 1, std::array{&waiting});  // It filled a gap.
  // It neither waits for the backlog nor has fifty turns saved up.
  const Rank first = turns.open(101, "late", bulk, 10);
  const Rank second = turns.open(102, "late", bulk, 10);
  CHECK(first < backlog[51]);
  CHECK(backlog[51] < second);

  const Rank soon = turns.open(103, "greedy", bulk, 10, 500);
  const Rank sooner = turns.open(104, "greedy", bulk, 10, 400);
  const Rank window = turns.open(105, "greedy", window_post, 1);
  const Rank winning = turns.open(106, "greedy", winning_post, 1);
  CHECK(std::ranges::is_sorted(std::array{winning, window, sooner, soon, backlog[50]}));
}

TEST_CASE("turns: a stream of deadlines cannot starve other work") {
  Turns turns;
  const Rank patient = turns.open(1, "patient", bulk, 10);
  JobId job = 1;
  while (++job < 1000) {
    const Rank hurried = turns.open(job, std::to_string(job), bulk, 16, job);
    if (patient < hurried) break;
    turns.served(hurried, 16);
    turns.close(hurried, std::to_string(job));
  }
  CHECK(job == 2 + (Turns::kOvertakingCredit / 16));
}

TEST_CASE("pool: leases go in rank order, whole, and leave the reserve") {
  PoolLedger ledger({10, 2}, kStall);
  CHECK(ledger.largest_lease(window_post) == 8);
  ledger.request({1, rank(bulk, 1), 5});
  ledger.request({2, rank(bulk, 2), 1, kNotLoaded});
  CHECK(granted(ledger) == Leases{1});

  ledger.request({3, rank(bulk, 3), 1});
  ledger.request({4, rank(window_post, 4), 8});
  CHECK(granted(ledger).empty());
  give_back(ledger, 1);
  CHECK(granted(ledger) == Leases{4});
  ledger.request({5, rank(winning_post, 5), 2});
  CHECK(granted(ledger) == Leases{5});

  // What WinningPoSt holds counts as its reserve.
  give_back(ledger, 4);
  ledger.request({6, rank(bulk, 6), 7});
  CHECK(granted(ledger) == Leases{3, 6});
}

TEST_CASE("pool: spares stand in for stalled segments, within the budget") {
  PoolLedger ledger({10, 2}, kStall);
  ledger.request({1, rank(bulk, 1), 5});
  granted(ledger);
  ledger.request({2, rank(window_post, 2), 8});
  ledger.request({3, rank(bulk, 3), 1});
  CHECK(granted(ledger, kStall - 1).empty());

  SECTION("with room") {
    CHECK(granted(ledger, kStall) == Leases{2});
    CHECK(ledger.existing() == 15);
    give_back(ledger, 2);
    CHECK(ledger.retire(kStall, 1000).empty());
    give_back(ledger, 1);
    CHECK(ledger.retire(kStall, 1000).size() == 5);
  }
  SECTION("without, smaller leases pass") {
    CHECK(granted(ledger, kStall, {14, 4}) == Leases{3});
    CHECK(ledger.existing() == 10);
  }
}

TEST_CASE("pool: random lease lives never share a segment or pass one between users") {
  std::mt19937 random(7);
  PoolLedger ledger({6, 2, 3, 12}, kStall);
  std::map<LeaseId, std::uint32_t> users;
  std::map<SegmentIndex, std::uint32_t> owners;  // Of the memory behind each index.
  std::set<SegmentIndex> out;
  std::size_t grants = 0;
  Nanoseconds now = 0;
  const auto step = [&] {
    for (const auto& grant : ledger.grant(now, {12 + (random() % 8), random() % 16}, is_ready)) {
      ++grants;
      for (const SegmentIndex index : grant.to_make) owners.erase(index);
      for (const SegmentIndex index : grant.segments) {
        const std::uint32_t user = users.at(grant.lease);
        if (!out.insert(index).second || owners.emplace(index, user).first->second != user) {
          FAIL("segment " << index << " of lease " << grant.lease);
        }
      }
    }
    for (const SegmentIndex index : std::set(out)) {
      const auto dice = random() % 8;
      const State state = ledger.slots()[index].state;
      if (dice == 0 && state == State::writing) ledger.submitted(index);
      if (dice <= 3 && state != State::lingering) ledger.released(index, now);
      if (dice > 3 || state != State::lingering) continue;
      if (dice == 0) owners[index] = ~0U;
      ledger.returned(index, dice == 0);
      out.erase(index);
    }
    for (const SegmentIndex index : ledger.retire(now, random() % 24)) owners[index] = ~0U;
    now += random() % kStall / 2;
  };
  for (LeaseId lease = 1; lease <= 2000; ++lease) {
    const auto priority = static_cast<Priority>(1 + (random() % 3));
    users[lease] = random() % 3;
    const auto segments =
        static_cast<std::uint32_t>(1 + (random() % ledger.largest_lease(priority)));
    ledger.request({lease, rank(priority, lease), segments, users[lease]});
    for (int i = 0; i < 4; ++i) step();
  }
  for (int i = 0; i < 100'000 && (ledger.has_requests() || !out.empty()); ++i) step();
  CHECK(grants == 2000);
  ledger.retire(now, 0);
  CHECK(ledger.count(State::free) == 3);
  CHECK(ledger.existing() == 3);
}

TEST_CASE("pool: it grows as leases come, and beyond its usual size for one that is alone") {
  PoolLedger ledger({.usual = 10, .reserved = 2, .least = 3, .most = 20}, kStall);
  CHECK(ledger.largest_lease(window_post) == 18);
  for (const LeaseId lease : {1, 2, 3}) ledger.request({lease, rank(bulk, 1), 4});
  CHECK(granted(ledger) == Leases{1, 2});
  CHECK(ledger.existing() == 10);

  // The SRS keep their memory until the seals' partitions are out of the way.
  ledger.request({4, rank(window_post, 2), 16});
  give_back(ledger, 1);
  CHECK(granted(ledger, 0, {20, 0}).empty());
  CHECK(ledger.needed(0) == 6);
  give_back(ledger, 2);
  CHECK(granted(ledger, 0, {20, 7}).empty());
  CHECK(ledger.needed(0) == 18);
  CHECK(granted(ledger, 0, {20, 8}) == Leases{4});

  ledger.request({5, rank(winning_post, 3), 2});
  const auto winning = ledger.grant(0, {20, 0}, is_ready);
  REQUIRE(winning.size() == 1);
  CHECK(winning[0].to_make.empty());
  for (const LeaseId lease : {4, 5}) give_back(ledger, lease);
  CHECK(ledger.retire(kStall - 1, 1000).empty());
  SECTION("it shrinks after a while") { CHECK(ledger.retire(kStall, 1000).size() == 8); }
  SECTION("or for the next seal") {
    CHECK(granted(ledger) == Leases{3});
    CHECK(ledger.retire(0, 1000).size() == 8);
  }
}

TEST_CASE("pool: a lease that the machine has no room for holds no other up") {
  PoolLedger ledger({.usual = 10, .reserved = 2, .least = 3, .most = 20}, kStall);
  ledger.request({1, rank(window_post, 1), 16});
  ledger.request({2, rank(bulk, 2), 4});
  CHECK(granted(ledger, 0, {12, 9}) == Leases{2});
  CHECK(ledger.lacks_memory());
  give_back(ledger, 2);
  CHECK(granted(ledger) == Leases{1});
}

TEST_CASE("pool: the agent's own leases get no spares, however long they take") {
  PoolLedger ledger({10, 2}, kStall);
  ledger.request({1, rank(bulk, 1), 8, kAgentOwner});
  CHECK(granted(ledger) == Leases{1});
  ledger.request({2, rank(bulk, 2), 1});
  CHECK(granted(ledger, 10 * kStall).empty());
}

TEST_CASE("failed tries: a device is at fault only when nothing else can be") {
  using enum NextStep;
  using enum TryFailure;
  CHECK(after_failed_try({wrong_proof}) == try_again);
  CHECK(after_failed_try({wrong_proof, backend_error}) == report_error);
  FailedTries tries{wrong_proof, wrong_proof};
  CHECK(after_failed_try(tries) == scan_srs);
  tries.srs_damaged = false;
  CHECK(after_failed_try(tries) == fault_device);
  CHECK(first_device_at_fault(tries));
  tries.witness_may_change = true;
  CHECK(after_failed_try(tries) == fault_client);
  CHECK_FALSE(first_device_at_fault(tries));
  tries.same_sums = true;
  CHECK(after_failed_try(tries) == fault_circuit);
  tries.digest_differs = true;
  CHECK(after_failed_try(tries) == fault_srs_file);
  tries.srs_damaged = true;
  CHECK(after_failed_try(tries) == reload_srs);
  tries.prepared = true;
  CHECK(after_failed_try(tries) == use_original_bases);
  CHECK(after_failed_try({.first = wrong_proof, .prepared = true}) == try_again);
}

TEST_CASE("dispatcher: urgent work pauses its own card, and higher classes take one lane each") {
  Dispatcher dispatcher(100);
  const LaneIndex urgent = dispatcher.add_lane(0, true);
  const LaneIndex first = dispatcher.add_lane(0, false);
  const LaneIndex second = dispatcher.add_lane(1, false);
  const LaneSet mains = only(first) | only(second);
  for (LeaseId lease = 1; lease <= 2; ++lease) dispatcher.offer({lease, rank(bulk, 1), 1, mains});
  CHECK_FALSE(dispatcher.begin(urgent));
  CHECK(dispatcher.begin(first)->lease == 1);
  CHECK_FALSE(dispatcher.next(first));  // The idle lane is sooner free.
  CHECK(dispatcher.begin(second)->lease == 2);

  dispatcher.offer({3, rank(winning_post, 2), 2, only(urgent)});
  CHECK(dispatcher.begin(urgent)->lease == 3);
  CHECK(dispatcher.advise(first) == Advice::pause);
  CHECK(dispatcher.advise(second) == Advice::go_on);
  dispatcher.reported(urgent, 3);
  CHECK(dispatcher.end(urgent).empty());
  CHECK(dispatcher.advise(first) == Advice::go_on);

  dispatcher.offer({4, rank(window_post, 3), 1, mains});
  CHECK_FALSE(dispatcher.next(first));  // Though it is for the same SRS.
  CHECK(dispatcher.advise(first) == Advice::yield);
  CHECK(dispatcher.advise(second) == Advice::go_on);
  dispatcher.offer({5, rank(window_post, 3), 1, mains});
  CHECK(dispatcher.advise(second) == Advice::yield);
  CHECK(dispatcher.end(first) == Leases{1});
  CHECK(dispatcher.begin(first)->lease == 4);
}

TEST_CASE("dispatcher: a run goes on across jobs, and batches end where a client would wait") {
  Dispatcher dispatcher(6);
  const LaneIndex lane = dispatcher.add_lane(0, false);
  LeaseId last = 0;
  const auto offer = [&](JobId job, std::uint32_t segments, bool last_of_job, SrsId srs = 1) {
    dispatcher.offer({++last, rank(bulk, job), srs, only(lane), segments, last_of_job});
  };
  offer(1, 1, false);
  offer(1, 1, true);
  offer(2, 3, false);
  offer(2, 3, false);
  offer(2, 1, false);
  offer(3, 1, false);
  offer(4, 1, true, 2);
  std::vector<bool> ends = {dispatcher.begin(lane)->ends_batch};
  while (const auto next = dispatcher.next(lane)) ends.push_back(next->ends_batch);
  CHECK(ends == std::vector{false, true, false, true, false, true});

  CHECK(dispatcher.cancel(4) == Leases{7});
  dispatcher.cancel(1);
  dispatcher.cancel(2);
  CHECK(dispatcher.advise(lane) == Advice::go_on);
  dispatcher.cancel(3);
  CHECK(dispatcher.advise(lane) == Advice::yield);
}

TEST_CASE("stopwatch: each moment counts once, for the furthest stage") {
  using enum Stage;
  Stopwatch watch(100);
  watch.move(client, write, 110);
  watch.move(write, ntt, 130);
  watch.move(client, write, 135);
  watch.move(ntt, verify, 170);
  watch.move(write, client, 160);  // From another thread, late.
  watch.move(verify, client, 175);
  watch.advance(176);
  CHECK(watch.spent(client) == 11);
  CHECK(watch.spent(write) == 20);
  CHECK(watch.spent(ntt) == 40);
  CHECK(watch.spent(verify) == 5);
}

TEST_CASE("health: three mistakes put a device out, unless it has long been good since") {
  Health health;
  for (int round = 0; round < 3; ++round) {
    CHECK_FALSE(health.strike(false));
    CHECK_FALSE(health.strike(false));
    for (std::uint32_t i = 0; i < Health::kProofsToForgive; ++i) health.proved();
  }
  for (int mistake = 1; mistake <= 3; ++mistake) {
    CHECK(health.strike(false) == (mistake == 3));
    health.proved();
  }
  for (int mistake = 1; mistake <= 3; ++mistake) CHECK(health.strike(true) == (mistake == 3));
}

}  // namespace sealant::agent
