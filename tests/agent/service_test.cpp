// Starting, reloading, draining and stopping.
#include <netinet/in.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <csignal>

#include "ipc/runtime_dir.h"
#include "tests/agent/harness.h"

namespace sealant::test {
namespace {

using ipc::queue::State;
constexpr auto kFaulty = Agent::Kind::faulty;

/// Stands where systemd would, and collects what the agent tells it.
class Notifications {
 public:
  explicit Notifications(Agent& agent)
      : socket_(socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0)) {
    const std::string path = agent.file("notify");
    sockaddr_un address{AF_UNIX, {}};
    path.copy(address.sun_path, sizeof(address.sun_path) - 1);
    REQUIRE(bind(socket_.get(), reinterpret_cast<sockaddr*>(&address), sizeof(address)) == 0);
    agent.launch.variables.push_back("NOTIFY_SOCKET=" + path);
    agent.launch.variables.emplace_back("WATCHDOG_USEC=30000000");
  }

  /// Returns, and forgets, all that came up to and with `line`.
  std::string await(const std::string& line) {
    REQUIRE(eventually([&] {
      std::array<char, 512> packet{};
      for (ssize_t size = 0; (size = recv(socket_.get(), packet.data(), packet.size(), 0)) > 0;) {
        heard_.append(packet.data(), size) += '\n';
      }
      return has(heard_, line);
    }));
    const std::string all = heard_.substr(0, heard_.find(line) + line.size());
    heard_.erase(0, all.size());
    return all;
  }

 private:
  Fd socket_;
  std::string heard_;
};

std::string scrape(int port) {
  const Fd fd(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));
  const sockaddr_in address{AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}};
  REQUIRE(connect(fd.get(), reinterpret_cast<const sockaddr*>(&address), sizeof(address)) == 0);
  const std::string request = "GET /metrics HTTP/1.0\r\n\r\n";
  REQUIRE(write(fd.get(), request.data(), request.size()) > 0);
  std::string page;
  std::array<char, 4096> part{};
  for (ssize_t size = 0; (size = read(fd.get(), part.data(), part.size())) > 0;) {
    page.append(part.data(), size);
  }
  return page;
}

}  // namespace

TEST_CASE("agent: it is ready only after its preloads, and feeds the watchdog meanwhile") {
  Agent agent(Agent::Unstarted{}, {"--preload", "circuit.params,missing.params"}, kFaulty);
  Fixture circuit(agent.file("circuit.params"));
  Notifications systemd(agent);
  agent.inject("hold.disk");
  agent.spawn();
  agent.await_held("disk");
  CHECK_FALSE(has(systemd.await("STATUS=Preloading"), "READY"));
  CHECK_FALSE(has(systemd.await("WATCHDOG=1"), "READY"));
  CHECK_FALSE(agent.status().ready);

  agent.clear("hold.disk");
  systemd.await("READY=1");
  const Snapshot status = agent.report().snapshot;
  CHECK(loaded_srs(status) == Strings{"circuit.params"});
  CHECK(has(status.recent_errors.at(0).message, "missing.params"));
  circuit.check(agent.prove(circuit.job()));
  systemd.await("1 partitions proved");

  agent.process().signal(SIGHUP);
  CHECK(has(systemd.await("READY=1"), "RELOADING=1"));
  agent.process().signal(SIGTERM);
  systemd.await("STOPPING=1");
  CHECK(agent.process().wait() == 0);
}

TEST_CASE("agent: a second one on the same folder is refused") {
  Agent agent;
  Fixture circuit(agent.file("circuit.params"));
  Launch again = agent.launch;
  again.output = agent.file("second.log");
  Process second(again);
  CHECK(second.wait() == 2);
  CHECK(has(second.output(), "[in_use]"));
  circuit.check(agent.prove(circuit.job()));
  CHECK(agent.status().pid == agent.process().pid());
}

TEST_CASE("agent: SIGHUP applies what can change, and a bad file changes nothing") {
  Agent agent(Agent::Unstarted{});
  Fixture circuit(agent.file("circuit.params"));
  const auto config = agent.file("sealantd.toml");
  const auto log_file = agent.file("own log é");
  agent.launch.arguments = {"--config", config, "--log-file", log_file};
  write_file(config, "");
  agent.start();
  agent.await_log("ready");
  CHECK(has(read_file(log_file), "self-test"));

  std::filesystem::rename(log_file, agent.file("rotated"));
  write_file(config, "preload = ['circuit.params']\nstall_time = '5s'");
  agent.process().signal(SIGHUP);
  agent.await([](const Snapshot& now) { return loaded_srs(now).size() == 1; });
  CHECK(
      has(read_file(log_file), "stall_time has changed, which takes effect only after a restart"));

  write_file(config, "log_level = 'error'\nprelode = []");
  agent.process().signal(SIGHUP);
  agent.await_log("line 2: unknown key \"prelode\". Did you mean \"preload\"?");
  circuit.check(agent.prove(circuit.job()));
  agent.await_log("proved in");
}

TEST_CASE("agent: SIGTERM lets open jobs finish, for a bounded time") {
  Agent agent(Agent::Unstarted{}, {"--drain-timeout", "1h"}, kFaulty);
  Fixture circuit(agent.file("circuit.params"));
  bool finishes = true;
  SECTION("in time") {}
  SECTION("too late") {
    finishes = false;
    agent.launch.arguments.back() = "100ms";
  }
  agent.start();
  agent.inject("hold.ntt");
  ManualJob job(agent, circuit.job(2));
  job.submit(0);
  agent.await_held("ntt");
  agent.process().signal(SIGTERM);

  if (finishes) {
    agent.await([](const Snapshot& now) { return now.draining; });
    check_refused([&] { ManualJob(agent, circuit.job()); }, Code::draining);
    circuit.check(agent.prove(circuit.job(1, Priority::winning_post)));
    agent.clear("hold.ntt");
    job.submit(1);
    circuit.check(job.finish());
  } else {
    check_refused([&] { job.finish(); }, Code::draining);
  }
  CHECK(agent.process().wait() == 0);
  CHECK(agent.report().state == State::stopped);
  CHECK_FALSE(std::filesystem::exists(ipc::socket_path(agent.runtime_dir())));
}

TEST_CASE("agent: a drain is answered when no job is left, and can be ended") {
  Agent agent;
  Fixture circuit(agent.file("circuit.params"));
  ManualJob job(agent, circuit.job());
  ManualJob operator_(agent);
  auto drained =
      std::async(std::launch::async, [&] { operator_.connection.call<ipc::Done>(ipc::Drain{}); });
  agent.await([](const Snapshot& now) { return now.draining; });
  check_refused([&] { ManualJob(agent, circuit.job()); }, Code::draining, "--resume");
  CHECK(drained.wait_for(std::chrono::seconds(0)) == std::future_status::timeout);
  job.submit(0);
  circuit.check(job.finish());
  drained.get();
  operator_.connection.call<ipc::Done>(ipc::Drain{true});
  circuit.check(agent.prove(circuit.job()));
}

TEST_CASE("agent: it serves metrics where it is told to") {
  Agent agent({"--metrics-listen", "0"});
  Fixture circuit(agent.file("circuit.params"));
  circuit.check(agent.prove(circuit.job(3)));
  agent.await_idle();
  const std::string log = agent.log();
  const std::string announcement = "metrics are on port ";
  const std::string page =
      scrape(std::stoi(log.substr(log.find(announcement) + announcement.size())));
  INFO(page);
  CHECK(has(page, "\nsealant_partitions_total 3\n"));
}

TEST_CASE("agent: the command line answers without starting it") {
  Agent agent(Agent::Unstarted{});
  const auto run = [&](const Strings& arguments, int status, const std::string& part) {
    agent.launch.arguments = arguments;
    agent.spawn();
    CHECK(agent.process().wait() == status);
    INFO(agent.log());
    CHECK(has(agent.log(), part));
  };
  run({"--version"}, 0, "commit");
  run({"--help"}, 0, "--huge-pages");
  run({"--check-config", "--pool-size=8MiB"}, 0, "a pool of 8 x 1.0 MiB");
  run({"--pool-sise", "1GiB"}, 2, "Did you mean --pool-size?");
  run({"--backend", "tpu"}, 2, "auto, cuda, cpu");
  run({"--config", agent.file("missing.toml")}, 2, "missing.toml");
  CHECK_FALSE(std::filesystem::exists(agent.runtime_dir()));
}

}  // namespace sealant::test
