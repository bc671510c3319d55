// Faulty clients, other users, and limits.
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <catch2/generators/catch_generators.hpp>
#include <csignal>
#include <cstring>

#include "agent/limits.h"
#include "ipc/runtime_dir.h"
#include "tests/agent/harness.h"

namespace sealant::test {
namespace {

namespace limits = agent::limits;

constexpr gid_t kGroup = 54320;
constexpr uid_t kAlice = 54321;
constexpr uid_t kBob = 54322;

void need_root() {
  if (geteuid() != 0) SKIP("acting as other users needs root");
}

ManualJob connect_as(const Agent& agent, uid_t user) {
  const AsUser as(user, kGroup);
  return ManualJob(agent);
}

bool is_blank(const Mapping& mapping) {
  return std::ranges::all_of(mapping.bytes(), [](std::byte b) { return b == std::byte{}; });
}

}  // namespace

TEST_CASE("agent: a client that stalls with the whole pool stops nobody") {
  Agent agent({"--stall-time", "100ms"});
  Fixture circuit(agent.file("circuit.params"));
  ManualJob staller(agent, circuit.job(1, Priority::winning_post));
  ManualJob::Lease lease = staller.lease(16);
  const ipc::SubmitPartition late = staller.write(lease, 0);

  circuit.check(agent.prove(circuit.job(1, Priority::winning_post)));
  circuit.check(agent.prove(circuit.job(20)));
  CHECK(agent.status().segments.size() > 16);

  // Nor was anything taken from it.
  lease.let_go();
  staller.connection.send(late);
  circuit.check(staller.finish());
  agent.await([](const Snapshot& now) { return now.segments.size() == 16; });
}

TEST_CASE("agent: a lease that is never submitted fails its job, and is not reused while mapped") {
  Agent agent({"--lease-timeout", "100ms"});
  Fixture circuit(agent.file("circuit.params"));
  ManualJob staller(agent, circuit.job());
  ManualJob::Lease lease = staller.lease(3);
  check_refused([&] { staller.finish(); }, Code::limit_exceeded, "lease_timeout");
  CHECK(count_segments(agent.status(), "draining") == 3);
  lease.let_go();
  agent.await_idle();
}

TEST_CASE("agent: segments that a forked child still maps go to nobody else") {
  Agent agent;
  Fixture circuit(agent.file("circuit.params"));
  std::optional<Process> child;
  std::span<std::byte> memory;
  {
    ManualJob parent(agent, circuit.job());
    const ManualJob::Lease lease = parent.lease();
    memory = {static_cast<std::byte*>(mmap(nullptr, 1 << 20, PROT_READ | PROT_WRITE, MAP_SHARED,
                                           lease.descriptors.at(0).get(), 0)),
              1 << 20};
    child.emplace();
    parent.connection.call<ipc::Done>(ipc::Preload{{"circuit.params"}, true});
    parent.connection.send(ipc::Cancel{parent.id});
  }
  circuit.check(agent.prove(circuit.job(30)));
  CHECK(std::ranges::count(memory, std::byte{}) == std::ssize(memory));
  munmap(memory.data(), memory.size());
  CHECK(count_segments(agent.status(), "draining") == 1);
  child.reset();
  agent.await_idle();
}

TEST_CASE("agent: a client that changes its segments during a proof harms only itself") {
  const std::string misdeed = GENERATE("rewrite", "punch");
  const std::string point = GENERATE("witness_msm", "ntt");
  INFO(misdeed << " in " << point);
  Agent agent({}, Agent::Kind::faulty);
  Fixture circuit(agent.file("circuit.params"));
  agent.inject("hold." + point);
  ManualJob faulty(agent, circuit.job());
  ManualJob::Lease lease = faulty.lease();
  faulty.connection.send(faulty.write(lease, 0));
  agent.await_held(point);
  auto honest = agent.prove_async(circuit.job(3));

  if (misdeed == "rewrite") {
    std::ranges::fill(lease.mappings.at(0).bytes(), std::byte{0x88});
  } else {
    REQUIRE(fallocate(lease.descriptors.at(0).get(), FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, 0,
                      1 << 20) == 0);
  }
  agent.clear("hold." + point);
  try {
    circuit.check(faulty.finish());  // A device may have had its copy by then.
  } catch (const Error& error) {
    INFO(error.what());
    CHECK(error.code() != Code::device_failed);
  }
  circuit.check(honest.get());
  lease.let_go();
  agent.await_idle();
  circuit.check(agent.prove(circuit.job(13)));
  CHECK_FALSE(has(agent.log(), "device fault"));
}

TEST_CASE("agent: a client that never reads its replies is dropped") {
  Agent agent;
  Fixture circuit(agent.file("circuit.params"));
  ipc::Channel channel = ipc::Channel::connect(ipc::socket_path(agent.runtime_dir()));
  channel.try_send({1, ipc::Hello{}});
  channel.try_send({2, ipc::OpenJob{{"circuit.params"}, 1}});
  auto honest = agent.prove_async(circuit.job(3));
  check_refused(
      [&] {
        for (std::size_t sent = 0; sent < 10 * limits::kUnreadRepliesPerConnection;) {
          if (channel.try_send({3, ipc::Cancel{999}})) {
            ++sent;
          } else {
            usleep(200);
          }
        }
      },
      Code::connection_lost);
  circuit.check(honest.get());
  CHECK(has(agent.await_idle().recent_errors.back().message, "replies unread"));
  // Each of those refusals wanted a line.
  CHECK(std::ranges::count(agent.log(), '\n') < limits::kUnreadRepliesPerConnection / 2);
}

TEST_CASE("agent: stray descriptors, missing ones and reconnections leave nothing behind") {
  Agent agent;
  Fixture circuit(agent.file("circuit.params"));
  circuit.check(agent.prove(circuit.job()));
  agent.await([](const Snapshot& now) { return now.clients == 0; });
  const std::size_t descriptors = agent.process().descriptors();
  {
    ManualJob client(agent);
    const auto call = [&](const ipc::Body& body, const Fd& fd) {
      return [&client, body, fds = fd ? std::vector{fd.get()} : std::vector<int>{}] {
        client.connection.call<ipc::Done>(body, fds);
      };
    };
    const Fd file = open_file(circuit.params(), O_RDONLY);
    const Fd write_only = open_file(circuit.params(), O_WRONLY);
    const Fd only_a_path = open_file(circuit.params(), O_PATH);
    const Fd a_socket(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0));
    const ipc::Preload passed{{"circuit.params", true}};
    check_refused(call(ipc::Cancel{1}, file), Code::malformed_message);
    check_refused(call(passed, Fd()), Code::malformed_message);
    for (const Fd* fd : {&write_only, &only_a_path, &a_socket}) {
      check_refused(call(passed, *fd), Code::io_failed);
    }
    REQUIRE(mkfifo(agent.file("pipe.params").c_str(), 0644) == 0);
    check_refused(call(ipc::Preload{{"pipe.params"}}, Fd()), Code::io_failed);
  }
  auto honest = agent.prove_async(circuit.job(10));
  for (int round = 0; round < 300; ++round) {
    ManualJob client(agent, circuit.job());
    if (round % 2 == 0) client.request(3);
  }
  circuit.check(honest.get());
  agent.await_idle();
  CHECK(eventually([&] { return agent.process().descriptors() == descriptors; }));
}

TEST_CASE("agent: a client cannot use another's job or lease") {
  Agent agent;
  Fixture circuit(agent.file("circuit.params"));
  ManualJob owner(agent, circuit.job());
  const ipc::SubmitPartition submission = owner.write(owner.lease(), 0);

  ManualJob other(agent, circuit.job());
  const auto refused = [&](const ipc::Body& body) {
    check_refused([&] { other.connection.call<ipc::Done>(body); }, Code::not_found);
  };
  other.connection.send(ipc::ReleaseLease{submission.lease_id});
  refused(ipc::RequestLease{owner.id, 1});
  refused(submission);
  ipc::SubmitPartition borrowed = submission;
  borrowed.job_id = other.id;
  refused(borrowed);

  owner.connection.send(submission);
  circuit.check(owner.finish());
}

TEST_CASE("agent: users are kept apart") {
  need_root();
  Agent agent({"--socket-group", std::to_string(kGroup)});
  Fixture circuit(agent.file("circuit.params"));
  ipc::Job by_name = circuit.job();
  by_name.srs = "circuit.params";
  {
    const AsUser outsider(kAlice, kAlice);
    check_refused([&] { ManualJob{agent}; }, Code::permission_denied);
    check_refused([&] { static_cast<void>(agent.report()); }, Code::permission_denied);
  }
  ManualJob alice = connect_as(agent, kAlice);
  ManualJob bob = connect_as(agent, kBob);

  SECTION("neither sees the other's witness, even through a mapping that it kept") {
    alice.open(by_name);
    ManualJob::Lease kept = alice.lease(12);
    alice.connection.send(alice.write(kept, 0));
    for (const Fd& fd : kept.descriptors) {
      struct flock unlock{F_UNLCK};
      REQUIRE(fcntl(fd.get(), F_OFD_SETLK, &unlock) == 0);
    }
    circuit.check(alice.finish());
    agent.await_idle();
    for (const Mapping& mapping : kept.mappings) std::ranges::fill(mapping.bytes(), std::byte{7});

    bob.open(by_name);
    const ManualJob::Lease lease = bob.lease(12);
    CHECK(std::ranges::all_of(lease.mappings, is_blank));
    for (const Mapping& mapping : lease.mappings) std::ranges::fill(mapping.bytes(), std::byte{9});
    for (const Mapping& mapping : kept.mappings) CHECK(mapping.bytes()[0] == std::byte{7});
    bob.connection.send(bob.write(lease, 0));
    circuit.check(bob.finish());
  }
  SECTION("neither cancels the other's job, nor drains the agent") {
    alice.open(by_name);
    check_refused([&] { bob.connection.call<ipc::Done>(ipc::Cancel{alice.id}); },
                  Code::permission_denied);
    check_refused([&] { bob.connection.call<ipc::Done>(ipc::Drain{}); }, Code::permission_denied);
    alice.submit(0);
    circuit.check(alice.finish());
  }
  SECTION("the agent reads no file for a user who could not") {
    std::filesystem::create_directory(agent.file("private"));
    std::filesystem::copy_file(circuit.params(), agent.file("private/own.params"));
    std::filesystem::create_symlink("private/own.params", agent.file("link.params"));
    REQUIRE(chmod(agent.file("private").c_str(), 0700) == 0);
    REQUIRE(chown(circuit.params().c_str(), kAlice, kAlice) == 0);
    REQUIRE(chmod(circuit.params().c_str(), 0640) == 0);
    alice.connection.call<ipc::Done>(ipc::Preload{{"circuit.params"}, true});
    check_refused([&] { bob.open(by_name); }, Code::permission_denied, "mode");
    by_name.srs = "link.params";
    check_refused([&] { bob.open(by_name); }, Code::permission_denied, "symbolic link");
  }
}

TEST_CASE("agent: past a limit comes a refusal that names it") {
  Agent agent(Agent::Unstarted{});
#if !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__)
  // Thread stacks count as data, so they are kept small. A GPU's driver maps far more.
  if (backend() == "cpu") {
    agent.launch.set_up = [] {
      lower_limit(RLIMIT_STACK, 1 << 20);
      lower_limit(RLIMIT_DATA, (256 + (8 * sysconf(_SC_NPROCESSORS_ONLN))) << 20);
      lower_limit(RLIMIT_CPU, 60);
    };
  }
#endif
  agent.start();
  Fixture circuit(agent.file("circuit.params"));
  ManualJob client(agent);
  const auto open = [&](std::uint32_t partitions) {
    return client.connection.call<ipc::JobOpened>(ipc::OpenJob{{"circuit.params"}, partitions});
  };

  SECTION("partitions") {
    check_refused([&] { open(0); }, Code::bad_argument);
    check_refused([&] { open(~0U); }, Code::limit_exceeded, "the limit is 4096");
    open(limits::kPartitionsPerJob);
  }
  SECTION("segments and rows") {
    client.open(circuit.job());
    check_refused([&] { client.lease(~0U); }, Code::out_of_memory, "12.0 MiB at most");
    client.open(circuit.job());
    ipc::SubmitPartition message = client.write(client.lease(), 0);
    message.shape = {1U << 27, 1U << 26, ~0U};
    client.connection.send(message);
    check_refused([&] { client.finish(); }, Code::witness_malformed);
  }
  SECTION("leases") {
    client.id = open(1).job_id;
    for (std::size_t i = 0; i <= limits::kOpenLeasesPerJob; ++i) client.request();
    check_refused([&] { client.finish(); }, Code::limit_exceeded, "256 leases");
  }
  SECTION("jobs") {
    std::uint64_t last = 0;
    for (std::size_t i = 0; i < limits::kJobsPerUser; ++i) last = open(1).job_id;
    check_refused([&] { open(1); }, Code::limit_exceeded, "4096 open jobs");
    ManualJob(agent).connection.call<ipc::Done>(ipc::Cancel{last});
  }
  SECTION("connections") {
    rlimit files{};
    getrlimit(RLIMIT_NOFILE, &files);
    files.rlim_cur = files.rlim_max;
    if (files.rlim_max < 4096 || setrlimit(RLIMIT_NOFILE, &files) != 0) SKIP("too few descriptors");
    std::deque<ManualJob> others;
    while (others.size() + 1 < limits::kConnectionsPerUser) others.emplace_back(agent);
    check_refused([&] { ManualJob{agent}; }, Code::limit_exceeded, "1024 connections");
    others.clear();
    agent.await([](const Snapshot& now) { return now.clients == 1; });
  }
  circuit.check(agent.prove(circuit.job()));
}

TEST_CASE("agent: names cannot forge a log line or move the cursor") {
  Agent agent({"--log-level", "debug"});
  const std::string forged = "x\"\n2026 error forged\r\x1b[2J\xff";
  Fixture circuit(agent.file(forged + ".params"));
  ipc::Channel channel = ipc::Channel::connect(ipc::socket_path(agent.runtime_dir()));
  channel.try_send({1, ipc::Hello{ipc::kProtocolVersion, forged}});
  channel.try_send({2, ipc::Preload{{forged + ".missing"}}});
  channel.try_send({3, ipc::OpenJob{{forged + ".params"}, 1}});
  agent.await([](const Snapshot& now) { return !now.jobs.empty() && !now.recent_errors.empty(); });
  circuit.check(agent.prove(circuit.job()));

  const std::string log = agent.log();
  CHECK(has(log, R"(\n2026 error forged)"));
  CHECK_FALSE(has(log, "\n2026 error forged"));
  CHECK(log.find_first_of("\r\x1b\xff") == std::string::npos);
}

}  // namespace sealant::test
