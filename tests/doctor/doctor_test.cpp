#include <algorithm>
#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include "tests/support/files.h"
#include "tools/doctor/diagnosis.h"

namespace sealant::test {
namespace {

namespace fs = std::filesystem;
using doctor::Finding;
using enum doctor::Level;

constexpr std::uint64_t kGiB = 1 << 30;

/// A sealing node with nothing wrong, whose kernel files are in a folder.
struct Node {
  TempDir root;
  doctor::Machine machine{.user = "lotus",
                          .built_for = "sm_75 sm_86 sm_90 compute_90",
                          .gpus = {{"GPU-1", "RTX 3090", "sm_86", "0000:41:00.0", 24 * kGiB}},
                          .socket = {"/run/sealant/agent.sock", true, true, false, "sealant"},
                          .params = {{.path = "/params/window.params",
                                      .bytes = 57 * kGiB,
                                      .circuit = "window-32g",
                                      .witness_bytes = 15 * kGiB,
                                      .streamed_bytes = 49 * kGiB,
                                      .disk_bytes_per_second = 2e9}}};
  const std::string card = "sys/devices/port/0000:41:00.0/";
  const std::string pool = "sys/kernel/mm/hugepages/hugepages-2048kB/";

  Node() {
    set(card + "vendor", "0x10de");
    set(card + "device", "0x2204");
    set(card + "class", "0x030000");
    set(card + "current_link_width", "16");
    set(card + "max_link_width", "16");
    set(card + "max_link_speed", "16.0 GT/s PCIe");
    set(card + "../max_link_speed", "16.0 GT/s PCIe");
    set("sys/bus/pci/devices/0000:41:00.1/vendor", "0x10de");  // Its sound device.
    fs::create_directory_symlink(root / card, root / "sys/bus/pci/devices/0000:41:00.0");
    set("proc/driver/nvidia/version",
        "NVRM version: NVIDIA UNIX x86_64 Kernel Module  580.65.06  Sun");
    set("dev/nvidiactl", "");
    set("dev/nvidia-uvm", "");
    set(pool + "nr_hugepages", "10000");
    set(pool + "free_hugepages", "8192");
    set("proc/meminfo", "MemTotal:       268435456 kB");
    set("proc/self/limits",
        "Max open files  1024  4096  files\nMax locked memory  unlimited  unlimited");
    set("proc/self/cgroup", "0::/system.slice/sealantd.service");
    set("sys/fs/cgroup/system.slice/sealantd.service/memory.max", "max");
  }

  void set(const std::string& file, const std::string& line) const {
    fs::create_directories((root / file).parent_path());
    write_file(root / file, line + "\n");
  }

  ipc::queue::Snapshot& start_agent() {
    machine.agent = {.state = ipc::queue::State::running,
                     .snapshot = {.ready = true, .memory = {.usual_pool_bytes = 9 * kGiB}}};
    machine.agent_pid = 700;
    return machine.agent->snapshot;
  }

  std::vector<Finding> complaints() {
    machine.kernel = doctor::read_kernel(root.path(), "self");
    machine.bus = cuda::read_bus(root.path());
    std::vector<Finding> findings = doctor::diagnose(machine);
    std::erase_if(findings, [](const Finding& finding) { return finding.level == ok; });
    return findings;
  }

  void complains(const std::string& check, doctor::Level level, const std::string& fix,
                 const std::string& detail = "") {
    const std::vector<Finding> found = complaints();
    REQUIRE(found.size() == 1);
    CHECK_THAT(found[0].detail, Catch::Matchers::ContainsSubstring(detail));
    CHECK(found[0].check == check);
    CHECK(found[0].level == level);
    CHECK_THAT(found[0].fix, Catch::Matchers::StartsWith(fix));
  }
};

TEST_CASE_METHOD(Node, "The doctor reads a healthy node and has no complaint", "[doctor]") {
  CHECK(complaints().empty());
  CHECK(machine.kernel.cards.size() == 1);
  CHECK(machine.kernel.driver_version == "580.65.06");
  CHECK(machine.kernel.memory.total_bytes == 256 * kGiB);
}

TEST_CASE_METHOD(Node, "The doctor tells apart the causes of a missing GPU", "[doctor]") {
  machine.gpus.clear();
  complains("driver", problem, "nvidia-smi");
  machine.built_for.clear();
  complains("driver", problem, "SEALANT_CUDA=ON");
  fs::remove(root / "dev/nvidia-uvm");
  complains("driver", problem, "sudo nvidia-modprobe");
  set("sys/module/nvidia/version", "470.256.02");
  complains("driver", problem, "sudo ubuntu-drivers");
  fs::remove_all(root / "sys/module");
  fs::remove_all(root / "proc/driver");
  complains("driver", problem, "sudo ubuntu-drivers");
  fs::create_symlink("../../bus/pci/drivers/vfio-pci", root / card / "driver");
  complains("driver", warning, "lspci -k", "virtual machine");
  fs::remove(root / card / "driver");
  set(card + "device", "0x128b");  // A GeForce GT 710.
  complains("driver", warning, "lspci -k", "too old");
  fs::remove_all(root / "sys/bus");
  complains("driver", warning, "# in a container");
}

TEST_CASE_METHOD(Node, "The doctor knows which cards a build runs on", "[doctor]") {
  machine.gpus[0].architecture = "sm_89";
  CHECK(complaints().empty());
  machine.gpus[0].architecture = "sm_120";
  complains("kernels", warning, "CUDAARCHS=120 ./run build");
}

TEST_CASE_METHOD(Node, "The doctor names each card that the agent cannot use", "[doctor]") {
  machine.unusable_gpus = {{{"GPU-2", "A100", "sm_80"}, "no code for it"}};
  complains("kernels", problem, "CUDAARCHS=80 ./run build", "GPU-2 gets no work: no code for it");
  machine.unusable_gpus = {{{"GPU 1"}, "it does not describe itself"}};
  complains("device", problem, "nvidia-smi", "does not describe itself");
  machine.unusable_gpus = {{{"GPU-2", "GTX 1080", "sm_61"}, "too old", true}};
  CHECK(complaints().empty());
  machine.gpus.clear();
  complains("kernels", warning, "# add a Turing card");
}

TEST_CASE_METHOD(Node, "The doctor sees a narrow or slow link", "[doctor]") {
  set(card + "../max_link_speed", "8.0 GT/s PCIe");
  CHECK(complaints().empty());
  SECTION("narrow") { set(card + "current_link_width", "4"); }
  SECTION("slow") { set(card + "../max_link_speed", "5.0 GT/s PCIe"); }
  complains("pcie", warning, "sudo lspci -vv -s 0000:41:00.0");
}

TEST_CASE_METHOD(Node, "The doctor adds huge pages to those that others use", "[doctor]") {
  set(pool + "resv_hugepages", "4000");
  complains("huge_pages", warning, "echo 10272 | sudo tee");
  start_agent().memory.huge_pages = true;
  CHECK(complaints().empty());
  set("sys/kernel/mm/transparent_hugepage/enabled", "always madvise [never]");
  complains("huge_pages", warning, "echo madvise");
}

TEST_CASE_METHOD(Node, "The doctor finds the limit that binds", "[doctor]") {
  SECTION("a cgroup above the agent's") {
    set("sys/fs/cgroup/system.slice/memory.max", std::to_string(8 * kGiB));
    complains("memory", problem, "sudo systemctl set-property system.slice MemoryMax=28G");
  }
  SECTION("a limit that only throttles") {
    set("sys/fs/cgroup/system.slice/sealantd.service/memory.high", std::to_string(8 * kGiB));
    complains("memory", problem, "sudo systemctl set-property sealantd.service MemoryHigh=28G");
  }
  SECTION("a limit that the pool's huge pages are outside of") {
    set("sys/fs/cgroup/system.slice/memory.max", std::to_string(16 * kGiB));
    CHECK(complaints().empty());
  }
  SECTION("another program's huge pages") {
    set("proc/meminfo", "MemTotal: 268435456 kB\nHugetlb: 260046848 kB");
    complains("memory", problem, "# reserve fewer huge pages", "248.0 GiB reserved");
  }
  SECTION("a container on cgroup v1") {
    set("proc/self/cgroup", "5:cpu:/x\n4:memory:/docker/1f");
    set("sys/fs/cgroup/memory/memory.limit_in_bytes", "9223372036854771712");
    CHECK(complaints().empty());
    set("sys/fs/cgroup/memory/memory.limit_in_bytes", std::to_string(8 * kGiB));
    complains("memory", problem, "# raise the container's limit");
  }
  SECTION("the host") {
    set("proc/meminfo", "MemTotal: 31000000 kB");
    CHECK(complaints().empty());
    set("proc/meminfo", "MemTotal: 16777216 kB\nHugetlb: 8388608 kB");
    complains("memory", problem, "# add memory", "witness of window-32g");
  }
  SECTION("a slow disk") {
    machine.params[0].disk_bytes_per_second = 150e6;
    complains("disk", warning, "# move the file", "at least 351 s");
  }
  SECTION("a preloaded file that streams") {
    start_agent().srs = {{.name = "w.params", .state = "streaming", .preloaded = true}};
    complains("preload", warning, "# free some memory", "w.params");
  }
  SECTION("memlock") {
    set("proc/self/limits", "Max locked memory   65536   65536   bytes");
    complains("memlock", warning, "sudo prlimit --memlock=unlimited --pid $$");
  }
  SECTION("io_uring") {
    machine.io_uring_problem = "forbidden";
    complains("io_uring", warning, "sudo sysctl kernel.io_uring_disabled=0");
  }
}

TEST_CASE_METHOD(Node, "The doctor checks the way to the agent", "[doctor]") {
  SECTION("outside the group") {
    machine.socket.may_connect = false;
    complains("socket", problem, "sudo usermod -aG sealant lotus");
  }
  SECTION("open to all") {
    machine.socket.open_to_all = true;
    complains("socket", warning, "sudo chmod 660 /run/sealant/agent.sock");
  }
  SECTION("crashed") {
    machine.agent = {.state = ipc::queue::State::crashed};
    complains("agent", problem, "sudo journalctl");
  }
  SECTION("started before the driver") {
    start_agent().fallbacks = {{"cpu", ""}};
    complains("driver", problem, "sudo systemctl restart");
  }
}

TEST_CASE_METHOD(Node, "The doctor reports what the agent says of itself", "[doctor]") {
  constexpr std::uint64_t kHour = 3'600'000'000'000;
  ipc::queue::Snapshot& agent = start_agent();
  REQUIRE(complaints().empty());
  SECTION("a start that is under way, or has failed") {
    agent.ready = false;
    complains("agent", warning, "sealant status", "starting");
    machine.agent->state = ipc::queue::State::stopped;
    agent.start_failed = true;
    agent.recent_errors.emplace_back().message = "no such group";
    complains("agent", problem, "sealantd --config", "no such group");
  }
  SECTION("a drain") {
    agent.draining = true;
    complains("drain", warning, "sealant drain --resume");
    agent.draining_all = true;
    complains("drain", problem, "sealant drain --resume", "PoSt");
  }
  SECTION("a preload that failed") {
    agent.failed_preloads = {"typo\n.params"};
    complains("preload", problem, "sudo journalctl", "typo\\n.params");
  }
  SECTION("a wrong digest") {
    agent.srs = {{.digest = "mismatch", .circuit = "porep-32g"}};
    complains("digest", problem, "sealant params check porep-32g");
  }
  SECTION("refused PoSts") {
    agent.totals.refusals = {{"bulk", {{"draining", 5}}}, {"window_post", {{"draining", 0}}}};
    CHECK(complaints().empty());
    agent.totals.refusals["winning_post"]["draining"] = 2;
    complains("refusals", warning, "sudo journalctl", "2 jobs of class winning_post as draining");
  }
  SECTION("errors, for a day") {
    agent.recent_errors.emplace_back().message = "cannot open the log";
    machine.agent->now_ns = 23 * kHour;
    complains("errors", warning, "sealant status", "cannot open the log");
    machine.agent->now_ns = 25 * kHour;
    CHECK(complaints().empty());
  }
  SECTION("what it leaves of a card") {
    agent.backend = "cuda";
    ipc::queue::Device& device = agent.devices.emplace_back();
    device.total_bytes = 10 * kGiB;
    device.budget_bytes = 7 * kGiB;
    CHECK(complaints().empty());
    device.budget_bytes = 9 * kGiB;
    complains("gpu_memory", warning, "# raise gpu_headroom", "leaves 384");
    device.state = "failed";
    complains("device", problem, "sudo systemctl reload");
  }
}

TEST_CASE_METHOD(Node, "The doctor finds the agent in another pid namespace", "[doctor]") {
  const auto add_process = [&](const std::string& pid, const std::string& ids, const char* file) {
    set("proc/" + pid + "/status", "Name:\tsealantd\nNSpid:\t" + ids + "\nNSpgid:\t9");
    set(file, "");
    fs::create_directory(root / ("proc/" + pid + "/fd"));
    fs::create_symlink(root / file, root / ("proc/" + pid + "/fd/3"));
  };
  const auto found = [&] { return doctor::find_agent(root.path(), 7, root / "run/queue"); };
  add_process("7", "7", "other");
  add_process("800", "800\t8", "run/queue");
  CHECK_FALSE(found());
  add_process("700", "700\t7", "run/queue");
  CHECK(found() == 700);

  start_agent();
  machine.agent_pid.reset();
  complains("memlock", warning, "# run this command where the agent runs");
}

TEST_CASE("The doctor counts test parameters among the whole files", "[doctor]") {
  doctor::Machine machine;
  doctor::ParamsFile& file = machine.params.emplace_back();
  file.readable = file.insecure = true;
  const std::vector<Finding> found = doctor::diagnose(machine);
  CHECK_THAT(found.back().detail, Catch::Matchers::ContainsSubstring("1 of 1 files"));
}

TEST_CASE("The doctor reads real files, and quotes their names in its commands", "[doctor]") {
  const TempDir folder;
  const std::string params = read_file(data_file("zcash/sapling-output.params"));
  write_file(folder / "whole.params", params);
  write_file(folder / "it's $(cut).params", params.substr(0, 2'000'000));
  write_file(folder / "notes.txt", "");
  std::vector<Finding> found = doctor::diagnose(doctor::examine(folder.path(), folder.path()));
  CHECK(std::ranges::find(found, "socket", &Finding::check)->level == warning);
  std::erase_if(found, [](const Finding& finding) { return finding.check != "params"; });
  REQUIRE(found.size() == 2);
  CHECK_THAT(found[0].detail, Catch::Matchers::ContainsSubstring("inside section \"a\""));
  CHECK_THAT(found[1].detail, Catch::Matchers::ContainsSubstring("1 of 2 files"));
  // NOLINTNEXTLINE(bugprone-command-processor): the fix is meant for a shell.
  CHECK(std::system(found[0].fix.c_str()) == 0);
  CHECK(fs::exists(folder / "it's $(cut).params.bad"));
}

}  // namespace
}  // namespace sealant::test
