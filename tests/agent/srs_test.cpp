// The SRS cache in a real agent.
#include <sys/stat.h>

#include <algorithm>
#include <csignal>
#include <fstream>

#include "io/digest.h"
#include "tests/agent/vanilla_fixture.h"
#include "tests/support/prepared_suite.h"

namespace sealant::test {
namespace {

constexpr auto kFaulty = Agent::Kind::faulty;

/// A host budget with room for this many of these SRS beside the pool.
void give_room(Agent& agent, const Fixture& circuit, double count, const Strings& more = {}) {
  const auto bytes = static_cast<std::uint64_t>(static_cast<double>(circuit.bytes()) * count);
  agent.launch.arguments = {"--host-memory", std::to_string((16 << 20) + bytes)};
  agent.launch.arguments.insert(agent.launch.arguments.end(), more.begin(), more.end());
  agent.start();
}

void await_digest(Agent& agent, const std::string& name, const std::string& state) {
  agent.await([&](const Snapshot& now) {
    return std::ranges::any_of(
        now.srs, [&](const auto& srs) { return srs.name == name && srs.digest == state; });
  });
}

}  // namespace

TEST_CASE("agent: requests share one load, and a WinningPoSt does not queue behind it") {
  Agent agent({}, kFaulty);
  Fixture sealing(agent.file("sealing.params"));
  Fixture winning(agent.file("winning.params"));
  agent.inject("hold.disk.bulk");
  agent.client().preload(sealing.params(), false);
  agent.await_held("disk.bulk");
  ManualJob waiting(agent, sealing.job());
  waiting.await_waiting("its SRS is being loaded");
  auto second = agent.prove_async(sealing.job());

  winning.check(agent.prove(winning.job(1, Priority::winning_post)));
  agent.await([](const Snapshot& now) { return loaded_srs(now) == Strings{"winning.params"}; });
  agent.clear("hold.disk.bulk");
  waiting.submit(0);
  sealing.check(waiting.finish());
  sealing.check(second.get());
  CHECK(agent.await_idle().totals.srs_loads == 2);
}

TEST_CASE("agent: the least recently used SRS makes room, but never WinningPoSt's") {
  Agent agent(Agent::Unstarted{});
  // With few bits, so that a card makes no selection, which would count in the budget too.
  const auto fixture = [&](const char* name) {
    return Fixture(agent.file(name), shaped("window-post", 7));
  };
  Fixture winning = fixture("winning.params");
  Fixture a = fixture("a.params");
  Fixture b = fixture("b.params");
  Fixture c = fixture("c.params");
  give_room(agent, a, 3.6);
  winning.check(agent.prove(winning.job(1, Priority::winning_post)));
  for (Fixture* circuit : {&a, &b, &a, &c}) circuit->check(agent.prove(circuit->job()));
  agent.await([](const Snapshot& now) {
    return loaded_srs(now) == Strings{"a.params", "c.params", "winning.params"};
  });

  check_refused([&] { agent.client().evict("winning.params"); }, Code::in_use, "WinningPoSt");
  check_refused([&] { agent.client().evict("missing.params"); }, Code::not_found);
  ManualJob user(agent, a.job());
  agent.client().evict("a.params");
  agent.client().evict(c.params());
  agent.client().evict(b.params());
  CHECK(loaded_srs(agent.status()) == Strings{"a.params", "winning.params"});
  user.submit(0);
  a.check(user.finish());
  const Snapshot status = agent.await([&](const Snapshot& now) { return now.srs.size() == 1; });
  CHECK(status.totals.srs_loads == 4);
  CHECK(status.totals.srs_evictions == 3);
}

TEST_CASE("agent: a WindowPoSt waits for no SRS's memory, not even a stalled client's") {
  Agent agent(Agent::Unstarted{});
  Fixture sealing(agent.file("sealing.params"));
  Fixture window(agent.file("window.params"));
  give_room(agent, sealing, 1.5);
  agent.client().preload(sealing.params(), true);
  ManualJob bulk(agent, sealing.job());
  ManualJob::Lease stalled = bulk.lease();

  window.check(agent.prove(window.job(1, Priority::window_post)));
  const ipc::SubmitPartition late = bulk.write(stalled, 0);
  stalled.let_go();
  bulk.connection.send(late);
  sealing.check(bulk.finish());
  CHECK(agent.await_idle().totals.srs_loads == 2);
}

TEST_CASE("agent: a file that is replaced on disk is noticed") {
  Agent agent;
  Fixture old_key(agent.file("circuit.params"), 60, 1);
  ipc::Job job = old_key.job();
  job.srs = "circuit.params";
  const ProofBytes old_proof = agent.prove(job).proofs.at(0).compressed;

  Fixture new_key(agent.file("new.params"));
  REQUIRE(old_proof != new_key.proof(0));
  SECTION("by a rename") { std::filesystem::rename(new_key.params(), old_key.params()); }
  SECTION("in place") { write_file(old_key.params(), read_file(new_key.params())); }
  new_key.check(agent.prove(job));
  agent.await([&](const Snapshot& now) {
    return now.srs.size() == 1 && now.memory.srs_bytes < 2 * now.srs[0].bytes;
  });
}

TEST_CASE("agent: a file that changes during its load is refused") {
  Agent agent({}, kFaulty);
  Fixture circuit(agent.file("circuit.params"));
  const std::string whole = read_file(circuit.params());
  agent.inject("hold.disk");
  auto call = agent.prove_async(circuit.job());
  agent.await_held("disk");
  std::filesystem::resize_file(circuit.params(), whole.size() / 2);
  agent.clear("hold.disk");
  try {
    call.get();
    FAIL("it was proved");
  } catch (const Error& error) {
    INFO(error.what());
    CHECK((error.code() == Code::srs_truncated || error.code() == Code::srs_corrupt));
  }
  write_file(circuit.params(), whole);
  circuit.check(agent.prove(circuit.job()));
}

TEST_CASE("agent: digests are checked, remembered, and can be required") {
  Agent agent(Agent::Unstarted{}, {"--config", ""});
  Fixture good(agent.file("good.params"));
  Fixture bad(agent.file("bad.params"));
  Fixture unlisted(agent.file("unlisted.params"));
  const std::string digest = io::filecoin_digest(io::File(agent.file("good.params")));
  const std::string other(32, '0');
  list_digest(agent, "good.params", digest);
  list_digest(agent, "bad.params", other);
  write_file(agent.file("config.toml"), "");
  agent.launch.arguments.back() = agent.file("config.toml");
  agent.start();

  for (Fixture* circuit : {&good, &bad, &unlisted}) circuit->check(agent.prove(circuit->job()));
  await_digest(agent, "good.params", "ok");
  await_digest(agent, "bad.params", "mismatch");
  await_digest(agent, "unlisted.params", "unlisted");
  CHECK(has(agent.status().recent_errors.at(0).message, "bad.params has the digest " + digest));
  bad.check(agent.prove(bad.job()));

  write_file(agent.file("config.toml"), "digests = 'require'");
  agent.process().signal(SIGHUP);
  agent.await_log("reloaded");
  await_digest(agent, "bad.params", "mismatch");
  check_refused([&] { ManualJob(agent, bad.job()); }, Code::srs_corrupt, other);
  good.check(agent.prove(good.job()));

  // Only an agent that reads its memo instead of the file can find this digest.
  agent.kill();
  const std::string memo_path = agent.runtime_dir() + "/digests";
  std::string memo = read_file(memo_path);
  for (std::size_t at = 0; (at = memo.find(digest)) != std::string::npos;) {
    memo.replace(at, digest.size(), other);
  }
  write_file(memo_path, memo);
  agent.start();
  agent.client().preload("bad.params", true);
  await_digest(agent, "bad.params", "ok");
}

}  // namespace sealant::test
