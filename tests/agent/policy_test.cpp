// The scheduler's decisions, with plain values for time, devices and memory.
#include <algorithm>
#include <catch2/catch_test_macros.hpp>
#include <random>
#include <set>

#include "agent/policy/cache_plan.h"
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
using Steps = std::vector<CacheStep>;
using State = PoolLedger::State;

constexpr Nanoseconds kStall = 20 * kSecond;

Rank rank(Priority priority, JobId job) { return {priority, kNever, job, job}; }

/// These users stand for a request whose SRS is not loaded, and one whose SRS is being loaded.
constexpr std::uint32_t kNotLoaded = 100;
constexpr std::uint32_t kLoading = 101;

PoolLedger::Need need_of(const PoolLedger::Request& request) {
  using enum PoolLedger::Need;
  return request.uid == kNotLoaded ? not_yet : request.uid == kLoading ? early : now;
}

Leases granted(PoolLedger& ledger, Nanoseconds now = 0, std::uint64_t room = 1000) {
  Leases leases;
  for (const auto& grant : ledger.grant(now, room, need_of)) {
    leases.push_back(grant.lease);
  }
  return leases;
}

void give_back(PoolLedger& ledger, LeaseId lease) {
  for (SegmentIndex index = 0; index < ledger.slots().size(); ++index) {
    if (ledger.slots()[index].lease == lease) ledger.returned(index, false);
  }
}

CacheEntry loaded(std::uint64_t bytes, Nanoseconds last_used, std::optional<Rank> demand = {},
                  std::size_t leases = 0) {
  return {SrsState::loaded, bytes, demand, leases, last_used};
}

CacheEntry wanted(std::uint64_t bytes, Rank demand) {
  return {SrsState::absent, bytes, demand, 0, 0, demand.priority == winning_post};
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
  PoolLedger ledger(10, 2, kStall);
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
  PoolLedger ledger(10, 2, kStall);
  ledger.request({1, rank(bulk, 1), 5});
  granted(ledger);
  ledger.request({2, rank(window_post, 2), 8});
  ledger.request({3, rank(bulk, 3), 1});
  CHECK(granted(ledger, kStall - 1).empty());

  SECTION("with room") {
    CHECK(granted(ledger, kStall) == Leases{2});
    CHECK(ledger.existing() == 13);
    give_back(ledger, 2);
    CHECK(ledger.retire_spares(kStall).empty());
    give_back(ledger, 1);
    CHECK(ledger.retire_spares(kStall).size() == 3);
  }
  SECTION("without, smaller leases pass") {
    CHECK(granted(ledger, kStall, 4) == Leases{3});
    CHECK(ledger.existing() == 10);
  }
}

TEST_CASE("pool: random lease lives never share a segment or pass one between users") {
  std::mt19937 random(7);
  PoolLedger ledger(12, 2, kStall);
  std::map<LeaseId, std::uint32_t> users;
  std::map<SegmentIndex, std::uint32_t> owners;  // Of the memory behind each index.
  std::set<SegmentIndex> out;
  std::size_t grants = 0;
  Nanoseconds now = 0;
  const auto step = [&] {
    for (const auto& grant : ledger.grant(now, random() % 8, need_of)) {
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
      if (dice <= 3 && state != State::draining) ledger.released(index, now);
      if (dice > 3 || state != State::draining) continue;
      if (dice == 0) owners[index] = ~0U;
      ledger.returned(index, dice == 0);
      out.erase(index);
    }
    for (const SegmentIndex index : ledger.retire_spares(now)) owners[index] = ~0U;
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
  CHECK(ledger.count(State::free) == 12);
  CHECK(ledger.existing() == 12);
}

TEST_CASE("cache: idle files go by least recent use, and those in use only for more urgent work") {
  using enum CacheStep;
  const auto plan = [](const std::vector<CacheEntry>& entries) {
    return plan_cache(entries, 100, 1);
  };
  const Rank early = rank(bulk, 1);
  const Rank late = rank(bulk, 2);
  const Rank post = rank(window_post, 3);

  CHECK(plan({loaded(30, 2), loaded(30, 1), wanted(39, late)}) == Steps{none, none, load});
  CHECK(plan({loaded(30, 2), loaded(30, 1), wanted(40, late)}) ==
        Steps{none, evict, wait_for_memory});
  CHECK(plan({loaded(44, 0, early, 3), wanted(57, late)}) == Steps{none, wait_for_memory});
  CHECK(plan({loaded(44, 0, early, 3), wanted(57, post)}) == Steps{close, wait_for_memory});
  CHECK(plan({loaded(44, 0, early, 0), wanted(57, post)}) == Steps{evict, wait_for_memory});

  // What is on its way out is promised to the first in line, and nothing more is evicted for it.
  const CacheEntry leaving{SrsState::unloading, 44};
  CHECK(plan({leaving, loaded(10, 0), wanted(57, post), wanted(20, late)}) ==
        Steps{none, none, wait_for_memory, wait_for_memory});
  // Nothing is evicted in vain.
  CHECK(plan({loaded(60, 0, early, 1), loaded(10, 0), wanted(50, late)}) ==
        Steps{none, none, wait_for_memory});

  CacheEntry kept = loaded(50, 0);
  kept.kept = true;
  CHECK(plan({kept, wanted(57, post)}) == Steps{none, wait_for_memory});
  const CacheEntry loading{SrsState::loading, 44, early};
  CHECK(plan({loading, wanted(10, late), wanted(45, post), wanted(1, rank(winning_post, 4))}) ==
        Steps{none, wait_for_load, load, load});
}

TEST_CASE("cache: however little others leave, the budget holds the largest job's needs") {
  CacheEntry winning = loaded(5, 0);
  winning.kept = true;
  CacheEntry proofs = wanted(7, rank(bulk, 1));
  proofs.vanilla = true;
  const std::vector entries{winning, loaded(60, 1), wanted(44, rank(bulk, 1)), proofs};
  CHECK(least_budget(entries, 1) == 57);
  const Steps steps = plan_cache(entries, 57, 1);
  CHECK(steps[0] == CacheStep::none);
  CHECK(steps[1] == CacheStep::evict);
}

TEST_CASE("pool: an early request takes free segments, but holds nobody up") {
  PoolLedger ledger(10, 2, kStall);
  ledger.request({1, rank(bulk, 1), 4});
  CHECK(granted(ledger) == Leases{1});
  ledger.request({2, rank(window_post, 2), 8, kLoading});
  ledger.request({3, rank(bulk, 3), 4, kLoading});
  CHECK(granted(ledger) == Leases{3});
  CHECK_FALSE(ledger.blocked());
  ledger.request({4, rank(window_post, 4), 8});
  CHECK(granted(ledger).empty());
  CHECK(ledger.blocked() == window_post);
}

TEST_CASE("pool: the agent's own leases get no spares, however long they take") {
  PoolLedger ledger(10, 2, kStall);
  ledger.request({1, rank(bulk, 1), 8, kAgentOwner});
  CHECK(granted(ledger) == Leases{1});
  ledger.request({2, rank(bulk, 2), 1});
  CHECK(granted(ledger, 10 * kStall).empty());
}

TEST_CASE("cache: vanilla proofs share the budget, and a PoSt's never wait for a seal's") {
  using enum CacheStep;
  const auto plan = [](const std::vector<CacheEntry>& entries) {
    return plan_cache(entries, 100, 0);
  };
  const auto proofs = [](CacheEntry entry) {
    entry.load_class = entry.demand->priority;
    entry.vanilla = true;
    return entry;
  };
  const Rank early = rank(bulk, 1);
  const Rank late = rank(bulk, 2);
  const Rank post = rank(window_post, 3);

  // They are read while the SRS loads, as far as there is room.
  CHECK(plan({wanted(80, early), proofs(wanted(15, early)), proofs(wanted(15, late))}) ==
        Steps{load, load, wait_for_memory});
  // The first job's evict an idle SRS, and those that are read ahead do not.
  CHECK(plan({loaded(50, 0), loaded(45, 0, early), proofs(wanted(10, early))}) ==
        Steps{evict, none, wait_for_memory});
  CHECK(plan({loaded(40, 0), loaded(45, 0, early), proofs(loaded(10, 0, early)),
              proofs(wanted(10, late))}) == Steps{none, none, none, wait_for_memory});
  CHECK(plan({loaded(70, 0, early, 1), proofs(loaded(30, 0, early, 1)),
              proofs(wanted(20, post))}) == Steps{none, none, load});
  CHECK(plan({loaded(40, 0, early, 1), proofs(loaded(30, 0, late)), wanted(57, post)}) ==
        Steps{none, evict, wait_for_memory});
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
