// Many jobs, many clients and random kills. SEALANT_SOAK_JOBS=10000 runs the full soak, and
// SEALANT_SOAK_SEED another course of it.
#include <time.h>

#include <algorithm>
#include <csignal>
#include <iterator>
#include <numeric>
#include <random>
#include <sstream>

#include "io/base/text.h"
#include "tests/agent/vanilla_fixture.h"

namespace sealant::test {
namespace {

constexpr std::size_t kClients = 16;
constexpr unsigned kJobsPerClientKill = 10;
constexpr unsigned kJobsPerAgentKill = 200;
constexpr unsigned kJobsPerVanillaJob = 60;

unsigned number_from(const char* variable, unsigned otherwise) {
  const char* value = std::getenv(variable);
  return value != nullptr ? static_cast<unsigned>(std::stoul(value)) : otherwise;
}

/// Keeps 16 client processes going, each with a random job.
class Crowd {
 public:
  explicit Crowd(Agent& agent) : agent_(agent) {
    for (const std::uint32_t values : {5, 12, 28}) {
      circuits_.emplace_back(agent.file(std::to_string(values) + ".params"), values);
    }
    const VanillaFixture vanilla(Kind::window);
    vanilla.install(agent);
    write_file(agent.file("window.json"), filecoin::to_vanilla_file(vanilla.made.encoded()));
    const ipc::Outcome outcome = prove_async(agent, vanilla.job()).get();
    vanilla.check(outcome);
    vanilla_proof_ = to_hex(outcome.proofs.at(0).compressed.data(), sizeof(ProofBytes));
  }

  /// Until this many more jobs have been proved and no process is left.
  void run(unsigned jobs, bool with_kills) {
    const unsigned goal = proved + jobs;
    for (bool busy = true; busy;) {
      busy = false;
      for (Slot& slot : slots_) {
        if (slot.process && slot.process->status()) collect(slot);
        if (!slot.process && proved < goal) begin(slot, with_kills);
        if (!slot.process) continue;
        busy = true;
        if (monotonic_ns() > slot.deadline) FAIL("a call hangs:\n" << agent_.log());
      }
      if (with_kills) kill_some(jobs - std::min(jobs, goal - std::min(goal, proved)));
      if (agent_.process().status()) FAIL("the agent died:\n" << agent_.log());
      usleep(random_() % 4000);
    }
  }

  unsigned proved = 0;
  unsigned client_kills = 0;
  unsigned agent_kills = 0;
  unsigned vanilla_jobs = 0;

 private:
  struct Slot {
    std::optional<Process> process;
    std::string expected;
    unsigned agent_kills = 0;
    std::uint64_t deadline = 0;
  };

  void begin(Slot& slot, bool with_kills) {
    slot.agent_kills = agent_kills;
    slot.deadline = monotonic_ns() + 180'000'000'000;
    if (vanilla_jobs <= proved / kJobsPerVanillaJob) {
      begin_vanilla(slot, with_kills);
    } else {
      begin_witness(slot);
    }
  }

  /// In turn, its client dies during synthesis, or the agent does, or neither.
  void begin_vanilla(Slot& slot, bool with_kills) {
    const unsigned turn = vanilla_jobs++ % 3;
    if (with_kills) agent_.inject("hold.synthesis");
    slot.expected = vanilla_proof_;
    slot.process.emplace(
        Launch{"sealant",
               {"filecoin", "prove", "--runtime-dir", agent_.runtime_dir(), "--type", "window",
                "--vanilla", agent_.file("window.json"), "--params-dir", agent_.file(""), "-r", "2",
                "-s", "3"},
               {"SEALANT_RECONNECT_TIMEOUT=120s", "SEALANT_CONNECT_TIMEOUT=120s"},
               agent_.file("vanilla" + std::to_string(&slot - slots_.data()) + ".out")});
    if (!with_kills) return;
    agent_.await_held("synthesis");
    if (turn == 0) slot.process->signal(SIGKILL);
    if (turn == 1) restart_agent();
    agent_.clear("hold.synthesis");
    agent_.clear("reached.synthesis");
  }

  void restart_agent() {
    ++agent_kills;
    agent_.kill();
    agent_.start();
  }

  void begin_witness(Slot& slot) {
    Fixture& circuit = circuits_[random_() % circuits_.size()];
    const auto partitions = static_cast<std::uint32_t>(1 + (random_() % 3));
    Launch command =
        agent_.prove_command(circuit, partitions, "client" + std::to_string(&slot - slots_.data()));
    constexpr std::array kClasses = {"bulk", "bulk", "bulk", "window_post", "winning_post"};
    command.arguments.insert(command.arguments.end(),
                             {"--priority", kClasses[random_() % kClasses.size()]});
    slot.expected.clear();
    for (std::uint32_t i = 0; i < partitions; ++i) slot.expected += circuit.proof_hex(i) + "\n";
    slot.process.emplace(command);
  }

  void collect(Slot& slot) {
    const int status = *slot.process->status();
    const std::string output = slot.process->output();
    slot.process.reset();
    INFO(output);
    if (status == 128 + SIGKILL) {
      ++client_kills;
    } else if (status == 0) {
      REQUIRE(has(output, slot.expected));
      ++proved;
    } else {
      // Only a client that has never seen an agent gives up.
      REQUIRE(slot.agent_kills != agent_kills);
      REQUIRE(has(output, "[no_agent]"));
    }
  }

  void kill_some(unsigned done) {
    Slot& victim = slots_[random_() % kClients];
    if (victim.process && client_kills < done / kJobsPerClientKill) {
      victim.process->signal(SIGKILL);
      victim.process->wait();
      collect(victim);
    }
    if (agent_kills < (done + (kJobsPerAgentKill / 2)) / kJobsPerAgentKill) restart_agent();
  }

  Agent& agent_;
  std::mt19937 random_{number_from("SEALANT_SOAK_SEED", 1)};
  std::deque<Fixture> circuits_;
  std::string vanilla_proof_;
  std::array<Slot, kClients> slots_;
};

struct Footprint {
  std::size_t descriptors;
  std::size_t segments;
  std::uint64_t heap_kib;
  std::uint64_t gpu_mib;
};

/// As the driver counts it, on all GPUs; zero on the CPU.
std::uint64_t gpu_mib_used(const Agent& agent) {
  if (backend() == "cpu") return 0;
  Process report({"/usr/bin/env",
                  {"nvidia-smi", "--query-gpu=memory.used", "--format=csv,noheader,nounits"},
                  {},
                  agent.file("nvidia-smi.out")});
  REQUIRE(report.wait() == 0);
  std::istringstream lines(report.output());
  return std::accumulate(std::istream_iterator<std::uint64_t>(lines), {}, std::uint64_t{0});
}

Footprint footprint(Agent& agent) {
  agent.await(
      [](const Snapshot& now) { return now.clients == 0 && now.memory.vanilla_bytes == 0; });
  const Snapshot status = agent.await_idle();
  return {agent.process().descriptors(), status.segments.size(), agent.process().measure("RssAnon"),
          gpu_mib_used(agent)};
}

}  // namespace

TEST_CASE("agent: a soak returns no wrong proof, hangs no call and leaks nothing") {
  const unsigned jobs = number_from("SEALANT_SOAK_JOBS", 200);
  Agent agent(Agent::Unstarted{}, {"--workers-per-device", "2", "--log-level", "warn"},
              Agent::Kind::faulty);
  // By default each thread's arena keeps the megabytes that its last proof has freed.
  agent.launch.variables.emplace_back(
      "GLIBC_TUNABLES=glibc.malloc.arena_max=1:glibc.malloc.mmap_threshold=65536");
  agent.start();
  Crowd crowd(agent);
  crowd.run(jobs, true);
  CHECK(crowd.client_kills + 2 >= jobs / kJobsPerClientKill);
  CHECK(crowd.agent_kills >= jobs / kJobsPerAgentKill);

  // A leak shows only within one life of the agent, once its histories are full.
  crowd.run(100, false);
  const Footprint before = footprint(agent);
  crowd.run(std::min(jobs / 2, 1000U), false);
  const Footprint after = footprint(agent);
  CHECK(after.descriptors == before.descriptors);
  CHECK(after.segments == 16);
  CHECK(after.gpu_mib <= before.gpu_mib + 64);  // Each lane holds the plan of its last SRS.
  CHECK(agent.status().totals.failed_checks == 0);
#if !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__)
  CHECK(after.heap_kib < before.heap_kib + 8192);
#endif
  WARN(crowd.proved << " jobs, " << crowd.vanilla_jobs << " vanilla jobs begun, "
                    << crowd.client_kills << " clients and " << crowd.agent_kills
                    << " agents killed; heap " << before.heap_kib << " -> " << after.heap_kib
                    << " KiB; GPU memory " << before.gpu_mib << " -> " << after.gpu_mib << " MiB");
}

TEST_CASE("agent: 160 clients queue 1,000 jobs") {
  Agent agent({"--log-level", "warn"}, Agent::Kind::faulty);
  Fixture circuit(agent.file("circuit.params"), 5);
  clockid_t cpu_clock{};
  REQUIRE(clock_getcpuclockid(agent.process().pid(), &cpu_clock) == 0);
  const auto cpu_ms = [&] {
    timespec time{};
    clock_gettime(cpu_clock, &time);
    return (static_cast<double>(time.tv_sec) * 1e3) + (static_cast<double>(time.tv_nsec) / 1e6);
  };

  for (const auto& [clients, jobs] : {std::pair(16U, 100U), std::pair(160U, 1000U)}) {
    const double start = cpu_ms();
    const std::uint64_t heap = agent.process().measure("RssAnon");
    std::deque<ManualJob> crowd;
    while (crowd.size() < clients) crowd.emplace_back(agent, std::to_string(crowd.size()));
    std::vector<std::deque<std::uint64_t>> ids(clients);
    ManualJob holder(agent, circuit.job());
    ManualJob::Lease pool = holder.lease(12);
    for (unsigned job = 0; job < jobs; ++job) {
      ManualJob& client = crowd[job % clients];
      client.open(circuit.job());
      client.request();
      ids[job % clients].push_back(client.id);
    }
    CHECK(agent.status().totals.partitions == (jobs == 100 ? 0 : 100));
    const std::uint64_t queued_heap = agent.process().measure("RssAnon");
    pool.let_go();
    holder.connection.send(ipc::Cancel{holder.id});

    // Turns are fair, so the leases come in this order.
    for (unsigned job = 0; job < jobs; ++job) {
      ManualJob& client = crowd[job % clients];
      client.id = ids[job % clients].at(job / clients);
      const ipc::SubmitPartition submission = client.write(client.await_lease(), 0);
      client.connection.send(submission);
    }
    const Snapshot status = agent.await_idle();
    CHECK(status.totals.jobs.at("bulk").at("ok") == (jobs == 100 ? 100 : 1100));
    WARN(clients << " clients, " << jobs << " jobs: " << (cpu_ms() - start) / jobs
                 << " ms of CPU and " << (queued_heap - std::min(heap, queued_heap)) * 1024 / jobs
                 << " bytes of heap a job");
  }
}

}  // namespace sealant::test
