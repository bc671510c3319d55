// Jobs whose witnesses the agent makes from vanilla proofs.
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <catch2/generators/catch_generators.hpp>

#include "tests/agent/vanilla_fixture.h"

namespace sealant::test {
namespace {

constexpr auto kFaulty = Agent::Kind::faulty;

/// Room for a few WindowPoSt partitions of 2 KiB sectors, and for a WinningPoSt beside them.
Strings small_pool(Strings more = {}) {
  more.insert(more.end(), {"--pool-size", "32MiB", "--winning-reserve", "16MiB"});
  return more;
}

bool has_phase(const ipc::Outcome& outcome, const std::string& name) {
  return std::ranges::count(outcome.phases, name, &ipc::PhaseTime::name) == 1;
}

void await_nothing_held(Agent& agent) {
  agent.await_idle();
  agent.await([](const Snapshot& now) { return now.memory.vanilla_bytes == 0; });
}

/// Proves a job, and checks what the agent shows of it.
void check_kind(Kind kind, const Strings& arguments, const std::string& subject,
                Priority priority) {
  Agent agent(Agent::Unstarted{}, arguments);
  const VanillaFixture vanilla(kind, {.miner = 1234, .sector = 77, .sectors = 1});
  vanilla.install(agent);
  agent.start();
  const ipc::Outcome outcome = prove_async(agent, vanilla.job()).get();
  vanilla.check(outcome);
  CHECK(outcome.priority == priority);
  CHECK(has_phase(outcome, "reading"));
  CHECK(has_phase(outcome, "synthesis"));
  CHECK(outcome.socket_bytes < 4096);

  await_nothing_held(agent);
  CHECK(has(agent.log(), subject + ", miner f01234, sector 77"));
  Process queue({"sealant",
                 {"queue", "--recent", "--runtime-dir", agent.runtime_dir()},
                 {},
                 agent.file("queue.out")});
  CHECK(queue.wait() == 0);
  INFO(queue.output());
  CHECK(has(queue.output(), subject + " f01234 sector 77"));
}

}  // namespace

TEST_CASE("vanilla: a WindowPoSt") {
  check_kind(Kind::window, small_pool(), "window-2k", Priority::window_post);
}
TEST_CASE("vanilla: a WinningPoSt") {
  check_kind(Kind::winning, small_pool(), "winning-2k", Priority::winning_post);
}
TEST_CASE("vanilla: a PoRep") {
  check_kind(Kind::porep, {"--pool-size", "128MiB"}, "porep-2k", Priority::bulk);
}
TEST_CASE("vanilla: a SnapDeals update") {
  check_kind(Kind::snap, {"--pool-size", "128MiB"}, "snap-2k", Priority::bulk);
}

TEST_CASE("vanilla: bad input is refused with its place, and harms no other job and no device") {
  Agent agent(small_pool(), kFaulty);
  const VanillaFixture sound(Kind::window);
  sound.install(agent);
  agent.inject("hold.ntt");
  auto under_way = prove_async(agent, sound.job());
  agent.await_held("ntt");

  const auto refused = [&](ipc::VanillaJob job, Code code, const std::string& part) {
    job.srs = sound.type.circuit.name();
    check_refused([&] { prove_async(agent, job).get(); }, code, part);
  };
  const auto damage = [](filecoin::MerklePath& path) { path.siblings.at(0) = path.leaf; };

  VanillaFixture window(Kind::window, {.sector = 10, .sectors = 6});
  for (const std::size_t place : {1, 4}) {
    damage(std::get<filecoin::PostProofs>(window.made.proofs).sectors.at(place).paths.at(3));
  }
  try {
    prove_async(agent, window.job()).get();
    FAIL("it was proved");
  } catch (const Error& error) {
    CHECK(error.faulty_sectors() == std::vector<std::uint64_t>{11, 14});
    CHECK(has(error.what(), "In sector 11, the path of challenge 3"));
  }

  VanillaFixture porep(Kind::porep);
  refused(porep.job(), Code::srs_mismatch, "porep-2k");
  ipc::VanillaJob other_sector = porep.job();
  other_sector.statement.sector = 2;
  refused(other_sector, Code::vanilla_invalid, "replica id");
  refused(porep.job(porep.bytes().substr(0, 5000)), Code::malformed_input, "PoRep of sector 1");
  refused(porep.job(std::string(1 << 20, '[')), Code::malformed_input, "PoRep of sector 1");
  damage(std::get<filecoin::PorepProofs>(porep.made.proofs).partitions.at(0).at(1).replica);
  refused(porep.job(), Code::vanilla_invalid, "partition 0, challenge 1");

  VanillaFixture snap(Kind::snap);
  damage(std::get<filecoin::SnapProofs>(snap.made.proofs).partitions.at(0).challenges.at(2).data);
  refused(snap.job(), Code::vanilla_invalid, "partition 0, challenge 2");

  refused(sound.job(sound.bytes().substr(0, 100)), Code::malformed_input, "WindowPoSt");
  ipc::VanillaJob job = sound.job();
  job.statement.registered_proof = 999;
  refused(job, Code::bad_argument, "999");

  job = sound.job();
  job.proofs = std::make_shared<Fd>(memfd_create("proofs", MFD_CLOEXEC | MFD_ALLOW_SEALING));
  REQUIRE(ftruncate(job.proofs->get(), off_t{2} << 30) == 0);
  refused(job, Code::bad_argument, "F_SEAL_WRITE");
  REQUIRE(fcntl(job.proofs->get(), F_ADD_SEALS, F_SEAL_WRITE | F_SEAL_SHRINK | F_SEAL_GROW) == 0);
  refused(job, Code::limit_exceeded, "1.0 GiB");
  check_refused([&] { prove_async(agent, snap.job()).get(); }, Code::not_found,
                "the parameters of snap-2k are missing");

  agent.clear("hold.ntt");
  sound.check(under_way.get());
  await_nothing_held(agent);
  const Snapshot status = agent.status();
  CHECK(status.totals.partitions == 1);
  CHECK(status.totals.failed_checks + status.totals.retries == 0);
  CHECK_FALSE(has(agent.log(), "device fault"));
}

TEST_CASE("vanilla: witnesses are made in memory that no client had") {
  Agent agent(small_pool(), kFaulty);
  const VanillaFixture vanilla(Kind::window);
  vanilla.install(agent);
  Fixture circuit(agent.file("circuit.params"));

  // This client keeps descriptions of its own of the whole pool, which hold no lock.
  std::vector<Mapping> kept;
  {
    ManualJob client(agent, circuit.job(1, Priority::winning_post));
    const ManualJob::Lease lease = client.lease(32);
    for (const Fd& fd : lease.descriptors) {
      kept.emplace_back(open_file(descriptor_path(fd.get()), O_RDONLY).get(), kMiB,
                        Mapping::Access::read, "a segment");
    }
  }
  agent.await_idle();

  agent.inject("hold.parse");
  auto call = prove_async(agent, vanilla.job());
  agent.await_held("parse");
  agent.await([](const Snapshot& now) {
    return std::ranges::any_of(now.segments, [](const auto& each) { return each.used_bytes != 0; });
  });
  for (const Mapping& mapping : kept) {
    CHECK(std::ranges::count(mapping.bytes(), std::byte{0}) == kMiB);
  }
  agent.clear("hold.parse");
  vanilla.check(call.get());
}

TEST_CASE("vanilla: a WinningPoSt waits for no other job's reading or synthesis") {
  Agent agent(small_pool(), kFaulty);
  const VanillaFixture window(Kind::window);
  const VanillaFixture winning(Kind::winning);
  window.install(agent);
  winning.install(agent);
  agent.inject("hold.synthesis.window_post");
  std::vector<std::future<ipc::Outcome>> others;
  others.reserve(6);
  for (int i = 0; i < 3; ++i) others.push_back(prove_async(agent, window.job()));
  agent.await([](const Snapshot& now) {
    return std::ranges::count(now.jobs, "synthesis", &ipc::queue::Job::phase) == 3;
  });
  agent.inject("hold.reading.window_post");
  for (int i = 0; i < 3; ++i) others.push_back(prove_async(agent, window.job()));
  agent.await([](const Snapshot& now) { return now.jobs.size() == 6; });

  winning.check(prove_async(agent, winning.job()).get());
  ManualJob canceller(agent);
  for (const ipc::queue::Job& job : agent.status().jobs) {
    canceller.connection.call<ipc::Done>(ipc::Cancel{job.id});
  }
  for (auto& other : others) check_refused([&] { other.get(); }, Code::cancelled);
  agent.clear("hold.synthesis.window_post");
  agent.clear("hold.reading.window_post");
  await_nothing_held(agent);
  CHECK(agent.status().totals.partitions == 1);
}

TEST_CASE("vanilla: a call survives the agent's death while it reads or synthesises") {
  const std::string stage = GENERATE("reading", "synthesis");
  Agent agent(small_pool(), kFaulty);
  const VanillaFixture vanilla(Kind::window);
  vanilla.install(agent);
  agent.inject("hold." + stage);
  auto call = prove_async(agent, vanilla.job());
  agent.await_held(stage);
  agent.kill();
  agent.clear("hold." + stage);
  agent.start();
  const ipc::Outcome outcome = call.get();
  vanilla.check(outcome);
  CHECK(outcome.reconnects == 1);
}

TEST_CASE("vanilla: a witness leaves the pool once read, and is written again for another try") {
  Agent agent(small_pool(), kFaulty);
  const VanillaFixture vanilla(Kind::window);
  vanilla.install(agent);
  const prover::ProofBytes right = prove_async(agent, vanilla.job()).get().proofs.at(0).compressed;
  agent.inject("read_early");
  agent.inject("hold.held_back");
  auto call = prove_async(agent, vanilla.job());
  agent.await_held("held_back");
  const Snapshot held = agent.await([](const Snapshot& now) {
    return now.memory.vanilla_bytes == 0 &&
           std::ranges::count(now.segments, "proving", &ipc::queue::Segment::state) == 0;
  });
  REQUIRE(held.jobs.size() == 1);

  SECTION("one fault costs a retry") {
    agent.inject(GENERATE("noise", "unread"));
    agent.clear("hold.held_back");
    CHECK(call.get().proofs.at(0).compressed == right);
    CHECK(agent.status().totals.retries == 1);
  }
  SECTION("the first try counts towards the verdict") {
    agent.inject("noise", 2);
    agent.clear("hold.held_back");
    check_refused([&] { call.get(); }, Code::device_failed, "computes wrongly");
  }
  SECTION("its job is cancelled before it is written again") {
    agent.inject("noise");
    agent.inject("hold.reading");
    agent.clear("hold.held_back");
    agent.await_held("reading");
    ManualJob(agent).connection.call<ipc::Done>(ipc::Cancel{held.jobs[0].id});
    check_refused([&] { call.get(); }, Code::cancelled);
    agent.clear("hold.reading");
  }
  await_nothing_held(agent);
}

TEST_CASE("vanilla: proofs that can never fit the host's budget are refused") {
  const VanillaFixture vanilla(Kind::window);
  const std::uint64_t budget = (48 * kMiB) + file_size(test_parameters(Kind::window));
  Agent agent(small_pool({"--host-memory", std::to_string(budget)}));
  vanilla.install(agent);
  check_refused([&] { prove_async(agent, vanilla.job(std::string(16 * kMiB, '\0'))).get(); },
                Code::out_of_memory, "its vanilla proofs");
  vanilla.check(prove_async(agent, vanilla.job()).get());
}

/// All 126 are proved on a GPU, or with SEALANT_SOAK_JOBS set. Otherwise the first few are.
TEST_CASE("vanilla: 126 partitions pass through a pool that holds a few") {
  Agent agent(small_pool());
  const VanillaFixture vanilla(Kind::window, {.sectors = 252});
  vanilla.install(agent);
  const bool all = backend() != "cpu" || std::getenv("SEALANT_SOAK_JOBS") != nullptr;
  auto call = prove_async(agent, vanilla.job());
  std::uint64_t first_heap = 0;
  for (std::uint64_t proved = 2; proved <= (all ? 126 : 8); proved += 2) {
    const Snapshot status =
        agent.await([&](const Snapshot& now) { return now.totals.partitions >= proved; });
    CHECK(status.memory.pool_bytes == 32 * kMiB);
    CHECK(status.memory.vanilla_bytes < 8 * kMiB);
    if (first_heap == 0) first_heap = agent.process().measure("RssAnon");
  }
#if !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__)
  CHECK(agent.process().measure("RssAnon") < first_heap + (64 * kKiB));
#endif
  if (all) {
    vanilla.check(call.get());
  } else {
    const ipc::queue::Job job = agent.status().jobs.at(0);
    CHECK(job.partitions == 126);
    ManualJob(agent).connection.call<ipc::Done>(ipc::Cancel{job.id});
    check_refused([&] { call.get(); }, Code::cancelled);
  }
  await_nothing_held(agent);
}

TEST_CASE("vanilla: parameters go by their circuit's name, and test ones pass no required digest") {
  Agent agent(Agent::Unstarted{}, small_pool({"--preload", "Window-2K"}));
  const VanillaFixture vanilla(Kind::window);
  vanilla.install(agent);
  agent.start();
  const ipc::queue::Srs loaded = agent.status().srs.at(0);
  CHECK(loaded.circuit == "window-2k");
  CHECK(loaded.name == vanilla.type.circuit.file_name());
  agent.client().evict("window-2k");
  agent.await([](const Snapshot& now) { return now.srs.empty(); });
  CHECK(agent.status().recent_errors.empty());

  agent.kill();
  agent.launch.arguments = small_pool({"--digests", "require"});
  agent.start();
  check_refused([&] { prove_async(agent, vanilla.job()).get(); }, Code::srs_corrupt,
                std::string(vanilla.type.circuit.digest()));
}

}  // namespace sealant::test
