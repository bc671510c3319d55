// The parts of the gateway that its Go tests cannot drive from outside.
#include <sys/stat.h>

#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <filesystem>
#include <set>

#include "ipc/sealed_file.h"
#include "tests/support/files.h"
#include "tools/gateway/agent_report.h"
#include "tools/gateway/options.h"
#include "tools/gateway/rpc/pace.h"
#include "tools/gateway/spool.h"

namespace sealant::gateway {
namespace {

using Catch::Matchers::ContainsSubstring;
using rpc::grant;

TEST_CASE("seals get no credit while a PoSt's bytes flow") {
  using rpc::Pace;
  const rpc::Traffic flowing{.urgent = 1, .others = 256, .silent_for = kMillisecond};
  CHECK(grant({Pace::bulk}, flowing) == 0);
  CHECK(grant({Pace::unknown}, flowing) == 0);
  CHECK(grant({Pace::urgent}, flowing) >= kMiB);
  CHECK(grant({Pace::bulk}, {.urgent = 1, .others = 256, .silent_for = kSecond}) != 0);
}

TEST_CASE("seals share a few MiB of the link, and a slow disk holds them back") {
  for (const std::size_t seals : {1, 7, 64}) {
    const std::uint64_t each = grant({rpc::Pace::bulk}, {.others = seals});
    CHECK(each * seals > 3 * kMiB);
    CHECK(each * seals <= 4 * kMiB);
    CHECK(grant({.pace = rpc::Pace::bulk, .unread = each}, {.others = seals}) == 0);
  }
}

TEST_CASE("a seal needs a ready agent, a working device and one usable file") {
  ipc::queue::Report agent{.state = ipc::queue::State::running};
  ipc::queue::Snapshot& now = agent.snapshot;
  now.ready = true;
  now.devices = {{.state = "failed"},
                 {.state = "unused"},
                 {.state = "busy", .problem = "it waits for memory"}};
  now.circuits = {{"porep-32g", "it is cut short"}, {"snap-32g", ""}, {"window-32g", ""}};
  REQUIRE(why_no_seal(agent).empty());

  std::string cause;
  SECTION("hung") { agent.state = ipc::queue::State::hung, cause = "hung"; }
  SECTION("starting") { now.ready = false, cause = "starting"; }
  SECTION("draining") { now.draining = true, cause = "draining"; }
  SECTION("no device") { now.devices.pop_back(), cause = "no working device"; }
  SECTION("a bad file") { now.circuits.erase(now.circuits.begin() + 1), cause = "cut short"; }
  SECTION("only PoSts") { now.circuits = {{"window-32g", ""}}, cause = "no PoRep or SnapDeals"; }
  CHECK_THAT(why_no_seal(agent), ContainsSubstring(cause));
}

TEST_CASE("a seal comes back from the disk as it went there, and leaves no file") {
  const test::TempDir folder("/var/tmp");
  Spool spool(folder.path());
  const Spool::File fills_memory = spool.open(limits::kWaitingSealMemory);
  CHECK(spool.disk_bytes() == 0);
  {
    Spool::File file = spool.open(kMiB);
    CHECK(spool.disk_bytes() == kMiB);
    CHECK(std::filesystem::is_empty(folder.path()));
    std::string whole;
    for (int i = 0; i < 5000; ++i) {
      file.append(std::to_string(i));
      whole += std::to_string(i);
    }
    const Fd copy = std::move(file).sealed();
    CHECK(spool.disk_bytes() == 0);
    CHECK(ipc::sealed_file_size(copy.get()) == whole.size());
    CHECK(test::read_file(descriptor_path(copy.get())) == whole);
  }
  CHECK_THROWS_WITH(spool.open(std::filesystem::space(folder.path()).capacity),
                    ContainsSubstring("has no room"));
  CHECK(spool.disk_bytes() == 0);
}

TEST_CASE("a request in memory goes to the agent with no copy, and gives its room back") {
  const auto memfds = [] {
    std::set<ino_t> inodes;
    for (const auto& link : std::filesystem::directory_iterator("/proc/self/fd")) {
      struct stat status{};
      const bool is_memfd = std::filesystem::read_symlink(link).string().starts_with("/memfd:");
      if (is_memfd && ::stat(link.path().c_str(), &status) == 0) inodes.insert(status.st_ino);
    }
    return inodes;
  };
  const test::TempDir folder("/var/tmp");
  Spool spool(folder.path());
  Spool::File file = spool.open(limits::kWaitingSealMemory);
  file.append("vanilla ");
  file.append("proofs");
  const std::set<ino_t> before = memfds();
  const Fd sealed = std::move(file).sealed();
  CHECK(before.size() == 1);
  CHECK(memfds() == before);
  CHECK(ipc::sealed_file_size(sealed.get()) == 14);
  CHECK(test::read_file(descriptor_path(sealed.get())) == "vanilla proofs");
  const Spool::File next = spool.open(limits::kWaitingSealMemory);
  CHECK(spool.disk_bytes() == 0);
}

}  // namespace
}  // namespace sealant::gateway
