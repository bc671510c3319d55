// The agent prepares by itself. A CPU needs hours for the smallest seal's file, so there a small
// WindowPoSt, sent as bulk work, stands in for the seal.
#include <fcntl.h>
#include <sched.h>
#include <sys/mount.h>

#include <csignal>
#include <fstream>

#include "io/base/text.h"
#include "prover/filecoin/circuit_rows.h"
#include "prover/prepared/file.h"
#include "tests/agent/vanilla_fixture.h"
#include "tests/support/prepared_suite.h"

namespace sealant::test {
namespace {

prover::prepared::Header header_of(const std::filesystem::path& file) {
  prover::prepared::Header header;
  std::ifstream(file).read(reinterpret_cast<char*>(&header), sizeof header);
  return header;
}

/// A RAM disk whose size is only a number until it is written to.
class Disk {
 public:
  Disk() {
    // The mount is private to this thread and its children.
    if (unshare(CLONE_NEWNS) != 0 || mount("", "/", "", MS_REC | MS_PRIVATE, nullptr) != 0 ||
        mount("tmpfs", path().c_str(), "tmpfs", 0, "size=64g") != 0) {
      SKIP("may not mount a file system");
    }
  }
  Disk(const Disk&) = delete;
  Disk& operator=(const Disk&) = delete;
  ~Disk() { umount2(path().c_str(), MNT_DETACH); }

  [[nodiscard]] const std::filesystem::path& path() const { return folder_.path(); }

  void resize(std::uint64_t bytes) const {
    const std::string option = "size=" + std::to_string(bytes);
    REQUIRE(mount("", path().c_str(), "", MS_REMOUNT, option.c_str()) == 0);
  }
  void fill() const {
    const std::filesystem::space_info room = space(path());
    resize(room.capacity - room.free);
    REQUIRE(space(path()).available == 0);
  }

 private:
  TempDir folder_;
};

/// Its agent is told only where the test has put the folders.
struct Node {
  Node() {
    agent.launch.variables = {"CACHE_DIRECTORY=" + disk.path().string(),
                              "SEALANT_RUNTIME_DIR=" + agent.runtime_dir(),
                              "FIL_PROOFS_PARAMETER_CACHE=" + agent.file("").string(),
                              "SEALANT_TEST_FAULTS=" + agent.file("faults").string()};
    agent.inject("quick_turns");
    seal.install(agent);
  }

  ProofBytes prove() const {
    ipc::VanillaJob job = seal.job();
    job.bulk = true;
    const ipc::Outcome outcome = prove_async(agent, job).get();
    seal.check(outcome);
    return outcome.proofs.at(0).compressed;
  }

  [[nodiscard]] std::string run(Strings words) const {
    words.insert(words.begin(), {"--runtime-dir", agent.runtime_dir()});
    Process process({"sealant", words, {}, agent.file("command.out")});
    process.wait();
    return process.output();
  }

  void await_reason(const std::string& words) {
    INFO(words);
    agent.await([&](const Snapshot& now) {
      return !now.preparation && !now.unprepared.empty() && has(now.unprepared[0].reason, words);
    });
  }

  /// Lets the work that is held, or is about to start, come to its first transform and stay there.
  void hold_work() {
    agent.clear("reached.butterflies");
    agent.inject("hold.butterflies");
  }

  [[nodiscard]] std::uint32_t saved_stages() const { return header_of(unfinished).stages; }

  const Disk disk;
  const VanillaFixture seal{backend() == "cpu" ? Kind::window : Kind::porep};
  const std::string name = seal.type.circuit.name();
  const std::filesystem::path file = filecoin::prepared_path(disk.path(), seal.type.circuit);
  const std::filesystem::path unfinished = file.string() + ".partial";
  Agent agent{Agent::Unstarted{}, {}, Agent::Kind::faulty};
};

}  // namespace

TEST_CASE("auto: seals lead to prepared bases, through a full disk and a kill") {
  Node node;
  Agent& agent = node.agent;
  agent.start();
  const ProofBytes original = node.prove();
  node.await_reason("after 3 sectors, and has proved 1");
  CHECK(is_empty(node.disk.path()));

  node.hold_work();
  node.prove();
  node.prove();
  agent.await_held("butterflies");
  CHECK(agent.status().preparation.value().automatic);
  CHECK(has(node.run({"doctor"}), node.name + " is being prepared"));
  const ipc::queue::Memory memory = agent.status().memory;
  CHECK(memory.preparing_bytes >= 256 * kMiB);
  const std::string status = node.run({"status"});
  CHECK(has(status, node.name + " is being prepared"));
  CHECK(has(status, ", preparing " + format_bytes(memory.preparing_bytes) + ")"));
  CHECK(memory.held_bytes() >= memory.pool_bytes + memory.srs_bytes + (256 * kMiB));

  REQUIRE(exists(node.unfinished));
  node.disk.fill();
  CHECK(node.prove() == original);
  agent.clear("hold.butterflies");
  node.await_reason("free, and preparing takes");
  REQUIRE(eventually([&] { return is_empty(node.disk.path()); }));
  CHECK(has(node.run({"status"}), node.name + " is not prepared: the disk of"));
  CHECK(has(node.run({"status", "--json"}), "set cache_dir to a folder on a larger disk"));
  CHECK(has(node.run({"doctor"}), "set cache_dir to a folder on a larger disk"));

  node.disk.resize(64 * kGiB);
  REQUIRE(eventually([&] { return node.saved_stages() >= 5; }));
  node.hold_work();
  agent.await_held("butterflies");
  const std::uint32_t before_the_kill = agent.status().preparation.value().thousandths_done;
  CHECK(agent.status().recent_errors.empty());
  agent.kill();

  // It needs no further sector, and does not start over.
  node.hold_work();
  agent.start();
  agent.await_held("butterflies");
  CHECK(agent.status().preparation.value().thousandths_done > before_the_kill / 2);
  CHECK(node.prove() == original);
  agent.clear("hold.butterflies");

  for (std::uint32_t done = 0; !exists(node.file);) {
    CHECK(node.prove() == original);
    agent.await([&](const Snapshot& now) {
      return !now.preparation || now.preparation->thousandths_done > done + 100;
    });
    const Snapshot now = agent.status();
    REQUIRE((now.preparation || exists(node.file)));
    if (now.preparation) done = now.preparation->thousandths_done;
  }
  CHECK(node.prove() == original);
  agent.await([](const Snapshot& now) {
    return now.srs.at(0).prepared == "yes" && now.unprepared.empty() && !now.preparation;
  });
  CHECK(node.prove() == original);
  const Snapshot end = agent.status();
  CHECK(end.memory.preparing_bytes == 0);
  CHECK(end.totals.failed_checks == 0);
  CHECK(end.recent_errors.empty());
}

TEST_CASE("auto: the key turns it off, and the commands take it over and stop it") {
  Node node;
  Agent& agent = node.agent;
  const auto set = [&](const std::string& value) {
    write_file(agent.file("sealantd.toml"), "prepare = " + value);
  };
  write_file(node.unfinished, "");
  agent.launch.arguments = {"--config", agent.file("sealantd.toml")};
  set("true");
  node.hold_work();
  agent.start();
  agent.await_held("butterflies");

  set("\"off\"");
  agent.process().signal(SIGHUP);
  agent.await_log("reloaded the settings");
  agent.clear("hold.butterflies");
  node.await_reason("`prepare` is off");
  CHECK(exists(node.unfinished));

  node.hold_work();
  set("\"auto\"");
  agent.process().signal(SIGHUP);
  agent.await_held("butterflies");
  CHECK(has(node.run({"params", "prepare", node.name, "--no-wait"}), "is being prepared"));
  CHECK_FALSE(agent.status().preparation.value().automatic);
  agent.clear("hold.butterflies");
  CHECK(has(node.run({"params", "prepare", node.name, "--stop"}), "is stopped"));
  node.await_reason("it was stopped");
}

TEST_CASE("auto: a WindowPoSt gets preparing's memory, and the work goes on afterwards") {
  if (backend() != "cpu") SKIP("its budget is for the small stand-in");
  Node node;
  Agent& agent = node.agent;
  Fixture circuit(agent.file("circuit.params"));
  write_file(node.unfinished, "");
  agent.launch.arguments = {"--host-memory", "400MiB", "--segment-size", "16MiB"};
  agent.start();
  REQUIRE(eventually([&] { return node.saved_stages() != 0; }));
  {
    // Preparing counts as 259 MiB, so this lease is granted only in its place.
    ManualJob post(agent, circuit.job(1, Priority::window_post));
    const ManualJob::Lease lease = post.lease(14);
    CHECK(agent.status().preparation.value().waits_for == "a PoSt");
    const Fd file = open_file(node.unfinished, O_RDONLY);
    CHECK_FALSE(locked_elsewhere(file.get(), Lock::write));
    node.hold_work();
  }
  agent.await_held("butterflies");
  CHECK(agent.status().memory.pool_bytes <= (400 - 259) * kMiB);
}

TEST_CASE("auto: a save that is cut short, or a file without the derivative, spoils nothing") {
  using prover::prepared::Header;
  using prover::prepared::Step;
  const auto platform = prover::make_cpu_platform();
  const PreparedFixture fixture(*platform, shaped("porep", 6));
  fixture.prepare_from_secrets();
  const std::string right = read_file(fixture.path);
  std::filesystem::remove(fixture.path);

  const std::string unfinished = fixture.path + ".partial";
  int saves = 0;
  const auto is_in_for_b = [&] { return header_of(unfinished).step == Step::for_b; };
  const auto work = [&] {
    fixture.prepare({.save_interval = 0,
                     .saved = [&] { saves += is_in_for_b() ? 1 : 0; },
                     .cuts_save = [&] { return saves == 3; }});
  };
  check_refused(work, Code::cancelled);
  const Header header = header_of(unfinished);
  CHECK(header.stages == 3);

  SECTION("as it is") {}
  SECTION("with a header that ends before the derivative's mark") {
    std::string bytes = read_file(unfinished);
    bytes.replace(offsetof(Header, stored), 4, 4, '\0');
    bytes.replace(header.offset(prover::Query::h, header.first_of(Step::for_c)), 64, 64, '\0');
    write_file(unfinished, bytes);
  }
  fixture.prepare();
  CHECK((read_file(fixture.path) == right));
}

TEST_CASE("auto: a command for another file goes first") {
  Node node;
  Agent& agent = node.agent;
  const filecoin::Circuit other = filecoin::find_circuit("window-8m").value();
  copy_file(test_parameters(Kind::window), agent.file(other.file_name()));
  write_file(node.unfinished, "");
  agent.start();
  agent.await([](const Snapshot& now) { return now.preparation.has_value(); });
  CHECK(
      has(node.run({"params", "prepare", "window-8m"}), "does not have the sizes of its circuit"));
  agent.await([&](const Snapshot& now) {
    return now.preparation && now.preparation->circuit == node.name && now.preparation->automatic;
  });
}

}  // namespace sealant::test
