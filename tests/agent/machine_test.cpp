// Machines that have more or less than the agent wants.
#include <fcntl.h>
#include <linux/capability.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sched.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

#include <catch2/generators/catch_generators.hpp>
#include <fstream>

#include "prover/setup/synthetic.h"
#include "tests/agent/harness.h"

namespace sealant::test {
namespace {

constexpr std::size_t kHugePage = 2 << 20;

/// Adds 2 MiB pages to the system's pool, which has other owners, and gives them back.
class HugePages {
 public:
  explicit HugePages(long count) : lock_(open("/proc/sys/vm/nr_hugepages", O_RDONLY | O_CLOEXEC)) {
    if (!lock_ || access(path("nr").c_str(), W_OK) != 0) SKIP("may not reserve huge pages");
    flock(lock_.get(), LOCK_EX);
    others_have_some_ = read("nr") != 0;
    added_ = change(count);
    if (added_ == count) return;
    change(-added_);
    SKIP("the system has no huge pages to give");
  }
  HugePages(const HugePages&) = delete;
  HugePages& operator=(const HugePages&) = delete;
  ~HugePages() { change(-added_); }

  [[nodiscard]] bool others_have_some() const { return others_have_some_; }
  static long read(const std::string& kind) {
    long count = 0;
    std::ifstream(path(kind)) >> count;
    return count;
  }

 private:
  static std::string path(const std::string& kind) {
    return "/sys/kernel/mm/hugepages/hugepages-2048kB/" + kind + "_hugepages";
  }
  static long change(long by) {
    const long before = read("nr");
    std::ofstream(path("nr")) << before + by;
    return read("nr") - before;
  }

  Fd lock_;
  long added_ = 0;
  bool others_have_some_ = false;
};

/// As Docker's default profile does.
void forbid_io_uring() {
  constexpr unsigned kIoUringSetup = 425;
  std::array<sock_filter, 4> filter = {{
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, nr)),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, kIoUringSetup, 0, 1),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
  }};
  const sock_fprog program{filter.size(), filter.data()};
  prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
  prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program);
}

/// Too large for the read-ahead around its layout to bring it all into the page cache.
prover::setup::Circuit large_circuit() {
  using namespace prover::setup;
  return synthetic_circuit(scaled(filecoin_shape("porep"), 13));
}

void drop_from_page_cache(const std::string& path) {
  const Fd fd = open_file(path, O_RDONLY);
  fdatasync(fd.get());
  posix_fadvise(fd.get(), 0, 0, POSIX_FADV_DONTNEED);
  const Mapping mapping(fd.get(), 4096, Mapping::Access::read, path);
  unsigned char cached = 0;
  mincore(mapping.bytes().data(), 4096, &cached);
  if ((cached & 1) != 0) SKIP("this file system keeps files in memory");
}

}  // namespace

TEST_CASE("agent: it proves through real huge pages") {
  const HugePages pages(8);
  Agent agent({"--huge-pages", "require", "--segment-size", "2MiB"});
  Fixture circuit(agent.file("circuit.params"), 200);
  circuit.check(agent.prove(circuit.job(10)));
  const Snapshot status = agent.await_idle();
  CHECK(status.memory.huge_pages);
  CHECK_FALSE(has_fallback(status, "small_pages"));
  CHECK(agent.process().measure("HugetlbPages") == 16 * 1024);

  // As `systemctl reload` does.
  Launch check = agent.launch;
  check.arguments.emplace_back("--check-config");
  check.output = agent.file("check.out");
  CHECK(Process(check).wait() == 0);
}

TEST_CASE("agent: it survives a hole in huge pages when the system has none left") {
  const HugePages pages(8);
  if (pages.others_have_some()) SKIP("it would take others' huge pages");
  Agent agent({"--huge-pages", "auto", "--segment-size", "2MiB"}, Agent::Kind::faulty);
  Fixture circuit(agent.file("circuit.params"));
  agent.inject("hold.witness_msm");
  ManualJob faulty(agent, circuit.job());
  ManualJob::Lease lease = faulty.lease();
  faulty.connection.send(faulty.write(lease, 0));
  agent.await_held("witness_msm");

  REQUIRE(fallocate(lease.descriptors.at(0).get(), FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, 0,
                    kHugePage) == 0);
  // A GPU's pin keeps the page from being freed, which has the same effect.
  void* thief = mmap(nullptr, kHugePage, PROT_READ | PROT_WRITE,
                     MAP_SHARED | MAP_ANONYMOUS | MAP_HUGETLB | MAP_POPULATE, -1, 0);
  CHECK(HugePages::read("free") == 0);
  agent.clear("hold.witness_msm");
  if (backend() == "cpu") {
    check_refused([&] { faulty.finish(); }, Code::witness_malformed, "punched a hole");
  } else {
    circuit.check(faulty.finish());
  }
  lease.let_go();
  agent.await_idle();

  ManualJob next(agent, circuit.job(1, Priority::winning_post));
  const ipc::SubmitPartition submission = next.write(next.lease(8), 0);
  next.connection.send(submission);
  circuit.check(next.finish());
  CHECK(has_fallback(agent.status(), "small_pages") == (thief != MAP_FAILED));
  if (thief != MAP_FAILED) munmap(thief, kHugePage);
}

TEST_CASE("agent: each fall-back is logged once, is shown, and can be made an error") {
  Agent agent(Agent::Unstarted{});
  Fixture first(agent.file("first.params"), large_circuit());
  std::filesystem::copy_file(first.params(), agent.file("second.params"));
  std::string kind;
  Strings strict;
  SECTION("small pages") {
    kind = "small_pages";
    agent.launch.arguments = {"--huge-pages", "auto"};  // No huge page is as small as a segment.
    strict = {"--huge-pages", "require"};
  }
  SECTION("the CPU") {
    kind = "cpu";
    agent.launch.variables.emplace_back("CUDA_VISIBLE_DEVICES=");
    agent.launch.arguments = {"--backend", "auto"};
    strict = {"--backend", "cuda"};
  }
  SECTION("pread") {
    kind = "pread";
    agent.launch.set_up = forbid_io_uring;
    strict = {"--io-uring", "require"};
  }
  agent.start();
  for (const char* name : {"first.params", "second.params"}) {
    if (kind == "pread") drop_from_page_cache(agent.file(name));
    agent.client().preload(name, true);
  }
  first.check(agent.prove(first.job()));
  CHECK(has_fallback(agent.status(), kind));
  const std::string log = agent.log();
  CHECK(has(log, "fall-back to " + kind));
  CHECK(log.find("fall-back to " + kind) == log.rfind("fall-back to " + kind));

  agent.kill();
  agent.launch.arguments = strict;
  if (kind == "pread") {
    agent.start();
    drop_from_page_cache(first.params());
    check_refused([&] { static_cast<void>(agent.prove(first.job())); }, Code::fallback_refused);
  } else {
    agent.spawn();
    CHECK(agent.process().wait() == 1);
    CHECK(has(agent.log(), kind == "cpu" ? "[no_device]" : "[fallback_refused]"));
  }
}

TEST_CASE("agent: it works under a low memlock limit") {
  if (backend() != "cpu") SKIP("whether the driver pins under that limit is its own affair");
  Agent agent(Agent::Unstarted{});
  Fixture circuit(agent.file("circuit.params"), large_circuit());
  agent.launch.set_up = [] {
    prctl(PR_CAPBSET_DROP, CAP_IPC_LOCK);  // With which root would ignore the limit.
    lower_limit(RLIMIT_MEMLOCK, 0);
  };
  agent.start();
  drop_from_page_cache(circuit.params());
  circuit.check(agent.prove(circuit.job()));
  CHECK(agent.status().srs.at(0).read_method != "page cache");
}

TEST_CASE("agent: a low descriptor limit means fewer clients, or a clear refusal to start") {
  Agent agent(Agent::Unstarted{});
  Fixture circuit(agent.file("circuit.params"));
  agent.launch.set_up = [] { lower_limit(RLIMIT_NOFILE, 64); };
  agent.spawn();
  CHECK(agent.process().wait() == 1);
  CHECK(has(agent.log(), "ulimit -n"));

  agent.launch.set_up = [] { lower_limit(RLIMIT_NOFILE, 256); };
  agent.start();
  ManualJob first(agent, circuit.job());
  std::deque<ManualJob> others;
  check_refused(
      [&] {
        while (others.size() < 256) others.emplace_back(agent);
      },
      Code::limit_exceeded, "LimitNOFILE");
  const ipc::SubmitPartition submission = first.write(first.lease(12), 0);
  first.connection.send(submission);
  circuit.check(first.finish());
}

TEST_CASE("agent: memory that cannot be pinned fails one job") {
  Agent agent({}, Agent::Kind::faulty);
  Fixture circuit(agent.file("circuit.params"));
  agent.inject("pin_refused");
  check_refused([&] { static_cast<void>(agent.prove(circuit.job())); }, Code::out_of_memory, "pin");
  circuit.check(agent.prove(circuit.job()));

  // Now as a segment is pinned again for a second try.
  agent.inject("noise");
  agent.inject("pin_refused");
  check_refused([&] { static_cast<void>(agent.prove(circuit.job())); }, Code::out_of_memory, "pin");
  ManualJob all(agent, circuit.job(1, Priority::winning_post));
  const ipc::SubmitPartition submission = all.write(all.lease(16), 0);
  all.connection.send(submission);
  circuit.check(all.finish());
}

TEST_CASE("agent: a deleted runtime folder is made again") {
  Agent agent;
  Fixture circuit(agent.file("circuit.params"));
  ManualJob under_way(agent, circuit.job());
  std::filesystem::rename(agent.runtime_dir(), agent.file("gone"));
  std::filesystem::remove_all(agent.file("gone"));
  agent.await_log("made again");
  under_way.submit(0);
  circuit.check(under_way.finish());
  circuit.check(agent.prove(circuit.job()));
  CHECK(agent.await_idle().totals.partitions == 2);
}

TEST_CASE("agent: a full runtime folder stops the start, but not a running agent") {
  // The mount is private to this thread and its children.
  if (unshare(CLONE_NEWNS) != 0 || mount("", "/", "", MS_REC | MS_PRIVATE, nullptr) != 0) {
    SKIP("may not mount a file system");
  }
  Agent agent(Agent::Unstarted{});
  Fixture circuit(agent.file("circuit.params"));
  const std::string folder = agent.runtime_dir();
  std::filesystem::create_directory(folder);
  REQUIRE(mount("tmpfs", folder.c_str(), "tmpfs", 0, "size=32m") == 0);
  const auto fill = [&] { std::ofstream(folder + "/filler") << std::string(32 << 20, 'x'); };

  fill();
  agent.spawn();
  CHECK(agent.process().wait() == 1);
  CHECK(has(agent.log(), "No space left"));

  std::filesystem::remove(folder + "/filler");
  agent.start();
  fill();
  for (int job = 0; job < 20; ++job) circuit.check(agent.prove(circuit.job(2)));
  CHECK(agent.await_idle().totals.partitions == 40);
  umount2(folder.c_str(), MNT_DETACH);
}

}  // namespace sealant::test
