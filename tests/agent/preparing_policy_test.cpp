// Whether and when the agent prepares by itself, at the sizes of 32 GiB sectors and on a simulated
// clock.
#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <functional>

#include "agent/policy/preparing_turns.h"
#include "agent/policy/whether_to_prepare.h"
#include "prover/filecoin/srs_sizes.h"

namespace sealant::agent {
namespace {

using Catch::Matchers::ContainsSubstring;
using Step = PreparingChoice::Step;

constexpr Nanoseconds kMinute = 60 * kSecond;
constexpr Nanoseconds kHour = 60 * kMinute;

/// Preparing on a node whose jobs follow a timetable. It saves after each `piece` of unbroken work.
struct Node {
  using Timetable = std::function<OpenJobs(Nanoseconds)>;

  void run(Nanoseconds length, const Timetable& jobs_at) {
    for (const Nanoseconds end = now + length; now < end; now += kSecond) {
      if (unsaved == piece) {
        saved += std::exchange(unsaved, 0);
        turns.note_saved(now);
      }
      const OpenJobs jobs = jobs_at(now);
      const bool had_turn = std::exchange(has_turn, turns.advance(now, jobs));
      begun += has_turn && !had_turn ? 1 : 0;
      unsaved = has_turn ? unsaved + kSecond : 0;
      this_turn = has_turn ? this_turn + (jobs.seal ? kSecond : 0) : 0;
      longest_beside_seals = std::max(longest_beside_seals, this_turn);
      if (has_turn && jobs.seal) beside_seals += kSecond;
      if (has_turn && jobs.window_post) beside_window_posts += kSecond;
    }
  }

  Nanoseconds piece = 150 * kSecond;
  PreparingTurns turns{{}, 0};
  Nanoseconds now = 0;
  bool has_turn = false;
  int begun = 0;
  Nanoseconds unsaved = 0;
  Nanoseconds saved = 0;
  Nanoseconds this_turn = 0;
  Nanoseconds beside_seals = 0;
  Nanoseconds longest_beside_seals = 0;
  Nanoseconds beside_window_posts = 0;
};

OpenJobs no_jobs(Nanoseconds /*now*/) { return {}; }
OpenJobs only_seals(Nanoseconds /*now*/) { return {.seal = true}; }

const Config kConfig{.cache_dir = "/cache", .params_dir = "/params"};

/// All is well: three sectors are proved, and the parameters' disk of 1,000 GiB is half full.
PreparingFacts facts_of(std::string_view name = "porep-32g") {
  const filecoin::Circuit circuit = filecoin::find_circuit(name).value();
  return {.circuit = circuit,
          .sizes = filecoin::srs_sizes(filecoin::counts_at_32gib(circuit.kind)),
          .sectors = 3,
          .disk = CacheDisk{
              .total_bytes = 1000 * kGiB, .free_bytes = 500 * kGiB, .holds_the_params = true}};
}

Step step_for(const PreparingFacts& facts) { return whether_to_prepare(kConfig, facts).step; }

}  // namespace

TEST_CASE("turns: an idle node prepares after a minute, until the first seal") {
  Node node;
  node.run(kMinute, no_jobs);
  CHECK_FALSE(node.has_turn);
  node.run(kHour, [](Nanoseconds now) { return OpenJobs{.winning_post = now % kMinute == 0}; });
  CHECK(node.begun == 1);
  CHECK(node.has_turn);
  node.run(kHour, only_seals);
  CHECK(node.beside_seals == 0);
}

TEST_CASE("turns: a node that is never idle gives a tenth, in turns of minutes that lose nothing") {
  Node node;
  node.run(100 * kHour, only_seals);
  CHECK(node.beside_seals <= 10 * kHour + node.piece);
  CHECK(node.beside_seals >= 10 * kHour - node.piece);
  CHECK(node.saved + node.unsaved == node.beside_seals);
  CHECK(node.longest_beside_seals == node.piece);
}

TEST_CASE("turns: work that an operator asked for begins at once, and gets half") {
  Node node;
  node.turns.hasten(0);
  node.run(kSecond, only_seals);
  CHECK(node.has_turn);
  node.run(10 * kHour, only_seals);
  CHECK(node.saved == 5 * kHour);
}

TEST_CASE("turns: a node with long idle spells gives nothing that a seal wants") {
  Node node;
  node.run(24 * kHour, [](Nanoseconds now) { return OpenJobs{now % kHour > 15 * kMinute}; });
  CHECK(node.beside_seals == 0);
  CHECK(node.saved > 4 * kHour);
}

TEST_CASE("turns: gaps too short to save in are soon left alone, and the work still gets done") {
  Node node;
  node.run(24 * kHour,
           [](Nanoseconds now) { return OpenJobs{now % (3 * kMinute) < 10 * kSecond}; });
  CHECK(node.saved > kHour);
  CHECK(node.begun < 24 * 3);  // Of 24 * 20 gaps.
}

TEST_CASE("turns: no turn meets a WindowPoSt, and one that is cut short is made up for") {
  Node node;
  node.run(100 * kHour, [](Nanoseconds now) {
    return OpenJobs{.seal = true, .window_post = now % (30 * kMinute) < 2 * kMinute};
  });
  CHECK(node.beside_window_posts == 0);
  CHECK(node.saved > 8 * kHour);
}

TEST_CASE("turns: work that never comes to a save is cut off, and then tried ever more rarely") {
  Node node{.piece = kHour};
  node.run(100 * kHour, only_seals);
  CHECK(node.longest_beside_seals == 15 * kMinute);
  CHECK(node.beside_seals < 2 * kHour);
  node.run(2 * kHour, no_jobs);
  CHECK(node.saved == kHour);
}

TEST_CASE("whether: a seal's file is prepared after three sectors, or at once if that has begun") {
  for (const char* name : {"porep-32g", "snap-32g", "porep-64g"}) {
    PreparingFacts facts = facts_of(name);
    CHECK(step_for(facts) == Step::prepare);
    facts.sectors = 2;
    CHECK(step_for(facts) == Step::wait);
    facts.sectors = 0;
    facts.disk->unfinished_bytes = 48 * kGiB;
    CHECK(step_for(facts) == Step::prepare);
  }
  PreparingFacts small = facts_of("porep-512m");
  small.on_cpu = true;
  CHECK(step_for(small) == Step::prepare);
}

TEST_CASE("whether: each obstacle is named") {
  const auto check = [](const std::string& words, const auto& change) {
    Config config = kConfig;
    PreparingFacts facts = facts_of();
    change(config, facts);
    const PreparingChoice choice = whether_to_prepare(config, facts);
    CHECK(choice.step == Step::wait);
    CHECK_THAT(choice.reason + ": " + choice.remedy, ContainsSubstring(words));
  };
  check("`prepare` is off", [](auto& config, auto&) { config.prepare = "off"; });
  check(": set cache_dir", [](auto& config, auto&) { config.cache_dir.clear(); });
  check("on the CPU", [](auto&, auto& facts) { facts.on_cpu = true; });
  check("/params has no sound file", [](auto&, auto& facts) { facts.sizes.reset(); });
  check("published digest", [](auto&, auto& facts) { facts.wrong_digest = true; });
  check("it was stopped", [](auto&, auto& facts) { facts.stopped = true; });
  check("draining", [](auto&, auto& facts) { facts.draining = true; });
  check("too little", [](auto&, auto& facts) { facts.memory_problem = "too little"; });
  check("read-only: let", [](auto&, auto& facts) { facts.disk->problem = "read-only"; });
  check("is in RAM", [](auto&, auto& facts) { facts.disk->in_ram = true; });
  check("failed (a fault), and the next attempt is in 1h", [](auto&, auto& facts) {
    facts.rest = kHour;
    facts.failure = "a fault";
  });
}

TEST_CASE("whether: a fifth of the disk and 20 GiB stay free at the peak of 48 GiB") {
  const auto step = [](std::uint64_t total_gib, std::uint64_t free_gib, bool begun = false) {
    PreparingFacts facts = facts_of();
    facts.disk->total_bytes = total_gib * kGiB;
    facts.disk->free_bytes = free_gib * kGiB;
    if (begun) facts.disk->unfinished_bytes = 47'700 * kGiB / 1000;
    return step_for(facts);
  };
  CHECK(step(1000, 248) == Step::prepare);
  CHECK(step(1000, 247) == Step::wait);
  CHECK(step(80, 68) == Step::prepare);
  CHECK(step(80, 67) == Step::wait);

  CHECK(step(1000, 51, true) == Step::prepare);
  CHECK(step(1000, 49, true) == Step::give_way);
  CHECK(step(80, 11, true) == Step::prepare);
  CHECK(step(80, 9, true) == Step::give_way);
}

TEST_CASE("whether: another disk is measured, and must not be slower") {
  PreparingFacts facts = facts_of();
  facts.disk->holds_the_params = false;
  CHECK(step_for(facts) == Step::measure);
  for (const DiskSpeeds speeds : {DiskSpeeds{0.5e9, 3e9}, {0.5e9, 0.45e9}, {7e9, 5e9}}) {
    facts.speeds = speeds;
    CHECK(step_for(facts) == Step::prepare);
  }
  facts.speeds = DiskSpeeds{3e9, 0.5e9};
  CHECK(step_for(facts) == Step::wait);
  CHECK_THAT(whether_to_prepare(kConfig, facts).reason, ContainsSubstring("wait 21 s longer"));
  facts.streams = false;
  CHECK(step_for(facts) == Step::prepare);
}

}  // namespace sealant::agent
