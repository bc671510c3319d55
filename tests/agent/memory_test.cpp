// The host's memory in a real agent: a pool that grows, and what stays loaded.
#include <algorithm>
#include <catch2/generators/catch_generators.hpp>

#include "ipc/metrics/metrics.h"
#include "tests/agent/vanilla_fixture.h"

namespace sealant::test {
namespace {

const ipc::queue::Srs& srs_named(const Snapshot& status, const std::string& name) {
  const auto found = std::ranges::find(status.srs, name, &ipc::queue::Srs::name);
  REQUIRE(found != status.srs.end());
  return *found;
}

}  // namespace

TEST_CASE("memory: the pool grows for a witness that is larger than it, and shrinks again") {
  Agent agent(Agent::Unstarted{}, {"--host-memory", "48MiB"});
  std::erase(agent.launch.variables, "SEALANT_POOL_SIZE=16MiB");
  Fixture circuit(agent.file("circuit.params"));
  agent.start();
  const ipc::queue::Memory at_start = agent.status().memory;
  CHECK(at_start.usual_pool_bytes == 18 * kMiB);
  CHECK(at_start.pool_bytes < 8 * kMiB);

  ManualJob large(agent, circuit.job(1, Priority::window_post));
  ManualJob::Lease lease = large.lease(32);
  CHECK(agent.status().memory.pool_bytes > 32 * kMiB);
  circuit.check(agent.prove(circuit.job(1, Priority::winning_post)));
  const ipc::SubmitPartition written = large.write(lease, 0);
  lease.let_go();
  large.connection.send(written);
  circuit.check(large.finish());

  circuit.check(agent.prove(circuit.job()));
  agent.await(
      [&](const Snapshot& now) { return now.memory.pool_bytes <= at_start.usual_pool_bytes; });
  check_refused([&] { ManualJob(agent, circuit.job()).lease(47); }, Code::out_of_memory,
                "raise host_memory");
}

TEST_CASE("memory: WinningPoSt's file is loaded before the agent is ready, with no setting") {
  Agent agent(Agent::Unstarted{}, {"--pool-size", "32MiB", "--winning-reserve", "16MiB"});
  VanillaFixture(Kind::winning).install(agent);
  VanillaFixture(Kind::window).install(agent);
  agent.start();
  const Snapshot status = agent.status();
  REQUIRE(status.srs.size() == 1);
  CHECK(status.srs[0].circuit == "winning-2k");
  CHECK(status.srs[0].state == "loaded");
  CHECK(status.srs[0].pinned);
}

TEST_CASE("memory: WinningPoSt's file is kept also where a bulk job opened it first") {
  Agent agent;
  ipc::Job job{test_parameters(Kind::winning), {}, Priority::bulk};
  job.partitions.resize(1);
  const ManualJob first(agent, job);
  CHECK_FALSE(agent.await([](const Snapshot& now) { return !now.srs.empty(); }).srs[0].pinned);
  VanillaFixture(Kind::winning).install(agent);
  CHECK(agent.await([](const Snapshot& now) { return now.srs.at(0).pinned; }).srs.size() == 1);
}

TEST_CASE("memory: a seal leaves a preloaded file in memory, and one that does not fit streams") {
  Agent agent(Agent::Unstarted{});
  Fixture post(agent.file("post.params"), 400);
  Fixture seal(agent.file("seal.params"), 400);
  const bool fits = GENERATE(true, false);
  const std::uint64_t room = fits ? 2 * post.bytes() : post.bytes() / 2;
  agent.launch.arguments = {"--preload", "post.params", "--host-memory",
                            std::to_string((16 * kMiB) + room)};
  agent.start();
  for (Fixture* circuit : {&seal, &post, &seal}) circuit->check(agent.prove(circuit->job()));

  const Snapshot status = agent.await(
      [&](const Snapshot& now) { return srs_named(now, "post.params").state != "loading"; });
  CHECK(srs_named(status, "post.params").state == (fits ? "loaded" : "streaming"));
  if (fits) CHECK(srs_named(status, "post.params").read_bytes <= post.bytes());
  CHECK(has(ipc::metrics::to_text(agent.report()),
            fits ? "streaming_preloads 0" : "streaming_preloads 1"));
  CHECK(status.failed_preloads.empty());
}

TEST_CASE("vanilla: without r and s, proofs are valid and share no point") {
  Agent agent({"--pool-size", "32MiB", "--winning-reserve", "16MiB"});
  const VanillaFixture vanilla(Kind::window);
  vanilla.install(agent);
  std::vector<prover::Proof> proofs;
  for (int round = 0; round < 2; ++round) {
    ipc::VanillaJob job = vanilla.job();
    job.r.reset();
    job.s.reset();
    const ipc::Outcome outcome = prove_async(agent, job).get();
    vanilla.check(outcome);
    proofs.push_back(*prover::decompress(outcome.proofs.at(0).compressed));
  }
  // With r = 0 and no rescaling, A would be the same in both, and would give the witness away.
  CHECK_FALSE(blst_p1_affine_is_equal(&proofs[0].a, &proofs[1].a));
  CHECK_FALSE(blst_p2_affine_is_equal(&proofs[0].b, &proofs[1].b));
  CHECK_FALSE(blst_p1_affine_is_equal(&proofs[0].c, &proofs[1].c));
}

}  // namespace sealant::test
