// The main job, and bad input to it.
#include <sys/socket.h>

#include <algorithm>
#include <numeric>

#include "ipc/runtime_dir.h"
#include "prover/field.h"
#include "prover/setup/synthetic.h"
#include "tests/agent/harness.h"

namespace sealant::test {

using prover::setup::Assignment;

TEST_CASE("agent: several clients get the right bytes from one load of the SRS") {
  Agent agent;
  Fixture circuit(agent.file("circuit.params"), 200);
  std::vector<std::future<ipc::Outcome>> calls;
  for (const std::uint32_t partitions : {1, 3, 17, 2}) {
    ipc::Job job = circuit.job(partitions);
    if (partitions == 3) job.srs = "circuit.params";
    calls.push_back(agent.prove_async(job));
  }
  for (auto& call : calls) circuit.check(call.get());

  const Snapshot status = agent.await_idle();
  CHECK(status.backend == backend());
  CHECK(status.totals.srs_loads == 1);
  CHECK(status.totals.partitions == 23);
  CHECK(status.totals.jobs.at("bulk").at("ok") == 4);
  CHECK(status.totals.retries == 0);
  CHECK(status.devices.at(0).busy_ns > 0);
  CHECK(status.devices.at(0).busy_ns < status.taken_at_ns - status.started_at_ns);
}

TEST_CASE("agent: a job's phases add up to its time") {
  Agent agent;
  Fixture circuit(agent.file("circuit.params"), 200);
  const ipc::Outcome outcome = agent.prove(circuit.job(4));
  const ipc::queue::Job job = agent.await_idle().recent_jobs.at(0);

  std::map<std::string, std::uint64_t> phases;
  for (const auto& [name, time] : outcome.phases) phases[name] = time;
  for (const char* name : {"srs_load", "write", "parse", "witness_msm", "ntt", "h_msm", "verify"}) {
    INFO(name);
    CHECK(phases[name] > 0);
  }
  phases.erase("connect");
  phases.erase("remainder");
  std::uint64_t sum = 0;
  for (const auto& [name, time] : phases) sum += time;
  CHECK(sum == job.ended_at_ns - job.opened_at_ns);
  CHECK(std::ranges::count(job.spans, "h_msm", &ipc::queue::Span::phase) >= 4);
}

TEST_CASE("agent: the bytes on the socket do not grow with the witness") {
  using namespace prover::setup;
  Agent agent({"--pool-size", "16MiB", "--segment-size", "4MiB"});
  const auto measure = [&](const std::string& name, unsigned log_domain) {
    Fixture circuit(agent.file(name),
                    synthetic_circuit(scaled(filecoin_shape("window-post"), log_domain)));
    ipc::Client client = agent.client();
    client.preload(circuit.params(), true);
    const std::uint64_t before = agent.status().totals.socket_bytes;
    const ipc::Outcome outcome = client.prove(circuit.job());
    CHECK(agent.await_idle().totals.socket_bytes - before == outcome.socket_bytes);
    return outcome;
  };
  const ipc::Outcome small = measure("small.params", 5);
  const ipc::Outcome large = measure("large.params", 13);
  CHECK(large.witness_bytes > 100 * small.witness_bytes);
  CHECK(large.socket_bytes < 2500);
  // A phase that took no time is left out of the result.
  CHECK(large.socket_bytes < small.socket_bytes + 200);
}

TEST_CASE("agent: a job streams through a pool that holds one of its partitions") {
  Agent agent({"--pool-size", "5MiB", "--segment-size", "64KiB", "--winning-reserve", "4992KiB"});
  Fixture circuit(agent.file("circuit.params"), 1000);
  CHECK(ManualJob(agent).connection.welcome().max_lease_segments == 2);
  circuit.check(agent.prove(circuit.job(5)));

  // More descriptors than one packet carries.
  ManualJob winning(agent, circuit.job(1, Priority::winning_post));
  const ipc::SubmitPartition submission = winning.write(winning.lease(80), 0);
  winning.connection.send(submission);
  circuit.check(winning.finish());
  agent.await_idle();
}

TEST_CASE("agent: a bad witness gets an error that names the cause") {
  Agent agent;
  Fixture circuit(agent.file("circuit.params"));
  circuit.check(agent.prove(circuit.job()));
  const auto refused = [&](const char* what, const std::function<void(Assignment&)>& spoil,
                           Code code, const std::string& part) {
    INFO(what);
    Assignment bad = circuit.witness(1);
    spoil(bad);
    ipc::Job job = circuit.job(3);
    job.partitions[1].witness = bad.source();
    check_refused([&] { static_cast<void>(agent.prove(job)); }, code, part);
    circuit.check(agent.prove(circuit.job(2)));
  };
  constexpr prover::Fr kTooLarge = {{~0ULL, ~0ULL, ~0ULL, ~0ULL}};
  using prover::operator+;

  refused(
      "a row", [](Assignment& w) { w.c[7] = w.c[7] + prover::kOne; }, Code::witness_unsatisfied,
      "partition 1: the witness does not satisfy its circuit: a * b differs from c in row 7");
  refused(
      "an aux value", [](Assignment& w) { w.aux[5] = w.aux[5] + prover::kOne; },
      Code::proof_check_failed, "this witness is not one of its circuit");
  refused(
      "an input", [](Assignment& w) { w.inputs[1] = w.inputs[1] + prover::kOne; },
      Code::proof_check_failed, "valid proofs");
  refused(
      "aux out of the field", [&](Assignment& w) { w.aux[9] = kTooLarge; },
      Code::value_not_in_field, "aux");
  refused(
      "b out of the field", [&](Assignment& w) { w.b[9] = kTooLarge; }, Code::value_not_in_field,
      "9");
  refused(
      "an aux value too few", [](Assignment& w) { w.aux.pop_back(); }, Code::srs_mismatch,
      "does not fit the SRS");
  refused(
      "a density",
      [](Assignment& w) {
        auto densities = std::make_shared<prover::Densities>(*w.densities);
        densities->b_aux[0] ^= 1;
        w.densities = densities;
      },
      Code::srs_mismatch, "does not fit the SRS");

  ipc::Job unreduced = circuit.job();
  unreduced.partitions[0].r = std::bit_cast<witness::Scalar>(kTooLarge);
  check_refused([&] { static_cast<void>(agent.prove(unreduced)); }, Code::value_not_in_field,
                "blinding factor r");

  const Snapshot status = agent.await_idle();
  CHECK(status.recent_errors.size() == 8);  // None of them against the device.
  CHECK(status.totals.retries == 2);
}

TEST_CASE("agent: a bad SRS gets an error that names the cause") {
  Agent agent;
  Fixture circuit(agent.file("circuit.params"));
  const std::string good = read_file(circuit.params());
  const auto refused = [&](const std::string& name, const std::string& bytes, Code code,
                           const std::string& part) {
    INFO(name);
    write_file(agent.file(name), bytes);
    ipc::Job job = circuit.job();
    job.srs = name;
    check_refused([&] { static_cast<void>(agent.prove(job)); }, code, part);
  };
  std::string flipped = good;
  flipped[2000] ^= 1;
  const std::size_t first_h = 864 + 4 + (2 * 96) + 4;
  std::string swapped = good;
  std::swap_ranges(&swapped[first_h], &swapped[first_h + 96], &swapped[first_h + 96]);

  refused("short.params", good.substr(0, good.size() / 2), Code::srs_truncated, "short.params");
  refused("flipped.params", flipped, Code::srs_corrupt, "\"h\"");
  refused("swapped.params", swapped, Code::proof_check_failed, "has given no valid proof yet");

  ipc::Job job = circuit.job();
  for (const char* name : {"..", "."}) {
    job.srs = name;
    check_refused([&] { static_cast<void>(agent.prove(job)); }, Code::bad_argument, "bare file");
  }
  job.srs = "missing.params";
  check_refused([&] { static_cast<void>(agent.prove(job)); }, Code::not_found, "missing.params");
  check_refused(
      [&] { ManualJob(agent).connection.call<ipc::Done>(ipc::Preload{{circuit.params()}}); },
      Code::bad_argument, "bare file");

  circuit.check(agent.prove(circuit.job()));
  CHECK(agent.await_idle().totals.srs_load_failures == 1);
}

TEST_CASE("agent: a malformed message gets an error") {
  Agent agent;
  Fixture circuit(agent.file("circuit.params"));
  ipc::Channel channel = ipc::Channel::connect(ipc::socket_path(agent.runtime_dir()));
  const auto answer = [&] {
    std::optional<ipc::Received> received;
    static_cast<void>(eventually([&] { return (received = channel.try_receive()).has_value(); }));
    return received.value().packet.body;
  };
  const auto refusal = [&] { return std::get<ipc::Failure>(answer()).code; };

  SECTION("before the greeting") {
    channel.try_send({1, ipc::Cancel{1}});
    CHECK(refusal() == Code::malformed_message);
    check_refused(answer, Code::connection_lost);
  }
  SECTION("from a newer client") {
    channel.try_send({1, ipc::Hello{ipc::kProtocolVersion + 1, "new"}});
    CHECK(refusal() == Code::unsupported_version);
  }
  SECTION("after the greeting") {
    channel.try_send({1, ipc::Hello{}});
    REQUIRE(std::holds_alternative<ipc::Welcome>(answer()));
    const std::vector<std::byte> whole = ipc::encode({2, ipc::OpenJob{{"circuit.params"}, 1}});
    const std::string noise(ipc::kMaxPacketBytes + 1, 'x');
    for (const std::span<const std::byte> bytes :
         {std::as_bytes(std::span(noise)).first(40), std::as_bytes(std::span(noise)),
          std::span(whole).first(whole.size() / 2)}) {
      REQUIRE(send(channel.fd(), bytes.data(), bytes.size(), 0) > 0);
      CHECK(refusal() == Code::malformed_message);
    }
    for (const ipc::Body& body : {ipc::Body(ipc::Hello{}), ipc::Body(ipc::JobResult{1})}) {
      channel.try_send({3, body});
      CHECK(refusal() == Code::malformed_message);
    }
  }
  circuit.check(agent.prove(circuit.job()));
}

TEST_CASE("agent: a submission that contradicts its lease ends its job") {
  Agent agent;
  Fixture circuit(agent.file("circuit.params"));
  using Submit = ipc::SubmitPartition;
  const auto refused = [&](const std::function<void(Submit&)>& spoil, Code code) {
    ManualJob job(agent, circuit.job(2));
    job.submit(0);
    Submit message = job.write(job.lease(2), 1);
    spoil(message);
    job.connection.send(message);
    check_refused([&] { job.finish(); }, code);
  };
  refused([](Submit& m) { m.partition = 0; }, Code::bad_argument);
  refused([](Submit& m) { m.partition = 2; }, Code::bad_argument);
  refused([](Submit& m) { m.lease_id += 100; }, Code::not_found);
  refused([](Submit& m) { m.used_bytes.clear(); }, Code::malformed_message);
  refused([](Submit& m) { m.used_bytes[1] = ~0U; }, Code::witness_malformed);
  refused([](Submit& m) { m.used_bytes = {0, 0}; }, Code::witness_malformed);
  refused([](Submit& m) { m.used_bytes[0] -= 1; }, Code::witness_malformed);
  refused([](Submit& m) { m.shape = {~0U, ~0U, ~0U}; }, Code::witness_malformed);
  agent.await_idle();
  circuit.check(agent.prove(circuit.job()));
}

TEST_CASE("agent: a client is told when none runs") {
  const Agent agent(Agent::Unstarted{});
  Fixture circuit(agent.file("circuit.params"));
  check_refused([&] { static_cast<void>(agent.prove(circuit.job())); }, Code::no_agent);
}

}  // namespace sealant::test
