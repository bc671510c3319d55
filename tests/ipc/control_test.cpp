#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include <catch2/catch_test_macros.hpp>
#include <cstdlib>
#include <filesystem>

#include "io/base/json.h"
#include "io/base/text.h"
#include "ipc/control/channel.h"
#include "ipc/runtime_dir.h"
#include "ipc/segment.h"
#include "tests/ipc/support.h"
#include "tests/support/files.h"

namespace sealant::test {
namespace {

using namespace ipc;

struct Pair {
  explicit Pair(const std::string& path)
      : listener(listen_at(path, 0600)),
        client(Channel::connect(path)),
        agent(*accept_from(listener.get())) {}

  Fd listener;
  Channel client;
  Channel agent;
};

TEST_CASE("A channel carries messages and descriptors, at a path of any length") {
  const TempDir dir;
  const std::string folder = make_runtime_dir(dir / (std::string(150, 'x') + "/é b"));
  Pair pair(socket_path(folder));
  CHECK(
      (std::filesystem::status(socket_path(folder)).permissions() == std::filesystem::perms{0600}));
  CHECK_FALSE(accept_from(pair.listener.get()));
  CHECK(pair.agent.peer().pid == getpid());
  CHECK_FALSE(pair.agent.try_receive());

  write_file(dir / "file", "12345");
  const Fd file = open_file(dir / "file", O_RDONLY);
  REQUIRE(pair.client.try_send({7, Preload{{"label", true}, true}}, std::array{file.get()}));
  const Received received = *pair.agent.try_receive();
  CHECK(received.packet.request_id == 7);
  CHECK(std::get<Preload>(received.packet.body).srs.name == "label");
  CHECK(file_size(received.descriptors.at(0).get(), "") == 5);
  CHECK(fcntl(received.descriptors[0].get(), F_GETFD) == FD_CLOEXEC);
}

TEST_CASE("A channel refuses a bad packet, closes its descriptors and goes on") {
  const TempDir dir;
  Pair pair(dir / "socket");
  const std::size_t before = open_descriptors();
  const auto refused = [&](Code code, const char* words) {
    check_error(code, words, [&] { pair.agent.try_receive(); });
  };
  const std::vector<int> stray(3, pair.listener.get());
  pair.client.try_send({1, Done{}}, stray);
  refused(Code::malformed_message, "Done message came with 3 descriptors, not 0");
  pair.client.try_send({1, Evict{{"label", true}}});
  refused(Code::malformed_message, "0 descriptors, not 1");
  const std::string noise(kMaxPacketBytes + 1, 'x');
  send(pair.client.fd(), noise.data(), 100, 0);
  refused(Code::malformed_message, "not a valid");
  send(pair.client.fd(), noise.data(), noise.size(), 0);
  refused(Code::malformed_message, "longer than 64.0 KiB");
  check_error(Code::limit_exceeded, "does not fit",
              [&] { pair.client.try_send({1, Hello{1, noise}}); });

  pair.client.try_send({1, LeaseGranted{1, 3, 0, 3}}, stray);
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  const rlimit none{0, limit.rlim_max};
  setrlimit(RLIMIT_NOFILE, &none);
  refused(Code::limit_exceeded, "ulimit -n");
  setrlimit(RLIMIT_NOFILE, &limit);

  CHECK(open_descriptors() == before);
  pair.client.try_send({2, Done{}});
  CHECK(pair.agent.try_receive()->packet.request_id == 2);
}

TEST_CASE("A full channel says so, and a closed one first delivers what was sent") {
  const TempDir dir;
  Pair pair(dir / "socket");
  std::uint64_t sent = 0;
  while (pair.agent.try_send({sent, Done{}})) ++sent;
  pair.client.try_send({0, Done{}});  // Unread, which turns the close into a reset.
  pair.agent = Channel(Fd());
  for (std::uint64_t i = 0; i < sent; ++i)
    REQUIRE(pair.client.try_receive()->packet.request_id == i);
  check_error(Code::connection_lost, "closed", [&] { pair.client.try_receive(); });
  check_error(Code::connection_lost, "closed", [&] { pair.client.try_send({0, Done{}}); });
  pair.listener = Fd();
  check_error(Code::no_agent, "Start sealantd", [&] { Channel::connect(dir / "socket"); });
  check_error(Code::no_agent, "Start sealantd", [&] { Channel::connect(dir / "absent"); });
}

TEST_CASE("A connection waits for room in the backlog") {
  const test::TempDir folder;
  const std::string path = folder / "agent.sock";
  const Fd listener = listen_at(path, 0600);
  REQUIRE(listen(listener.get(), 0) == 0);
  const Channel first = Channel::connect(path);
  int waits = 0;
  const Channel second = Channel::connect(path, [&] {
    if (++waits == 3) REQUIRE(accept_from(listener.get()));
  });
  CHECK(waits == 3);
}

TEST_CASE("A segment is lent for as long as any descriptor or mapping lasts") {
  const Segment segment(kMinSegmentBytes, 0);
  CHECK_FALSE(segment.lent());
  Fd loan = segment.lend();
  check_error(Code::in_use, "still mapped", [&] { static_cast<void>(segment.lend()); });
  Mapping mapping(loan.get(), kMinSegmentBytes, Mapping::Access::write, "");
  mapping.bytes().back() = std::byte{42};
  CHECK(segment.memory().back() == std::byte{42});

  SECTION("a mapping without a descriptor") {
    loan = Fd();
    CHECK(segment.lent());
    mapping = {};
  }
  SECTION("a forked child") {
    Forked child([] { pause(); });
    loan = Fd();
    mapping = {};
    CHECK(segment.lent());
    child.kill();
  }
  CHECK_FALSE(segment.lent());
}

TEST_CASE("A borrower cannot resize or seal a segment, and its holes can be mended") {
  Segment segment(kMinSegmentBytes, 0);
  const Fd loan = segment.lend();
  CHECK(ftruncate(loan.get(), 0) != 0);
  CHECK(ftruncate(loan.get(), 2 * kMinSegmentBytes) != 0);
  CHECK(fcntl(loan.get(), F_ADD_SEALS, 0x10 /* F_SEAL_FUTURE_WRITE */) != 0);
  CHECK_FALSE(segment.has_holes());
  REQUIRE(fallocate(loan.get(), FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, 0, 4096) == 0);
  CHECK(segment.has_holes());
  segment.refault();
  CHECK_FALSE(segment.has_holes());
  check_error(Code::bad_argument, "multiple of 2.0 MiB", [] { Segment(3 << 20, 2 << 20); });
  // No kernel has pages of this size.
  check_error(Code::out_of_memory, "huge pages", [] { Segment(1 << 20, 1 << 20); });
}

TEST_CASE("A large segment is whole, shared, and aligned for transparent huge pages") {
  constexpr std::size_t kBytes = 2 * kTransparentPageBytes;
  const Segment segment(kBytes, 0);
  CHECK_FALSE(segment.has_holes());
  const Mapping mapping(segment.lend().get(), kBytes, Mapping::Access::write, "");
  CHECK(reinterpret_cast<std::uintptr_t>(mapping.bytes().data()) % kTransparentPageBytes == 0);
  mapping.bytes().back() = std::byte{42};
  CHECK(segment.memory().back() == std::byte{42});
}

TEST_CASE("The runtime folder is the given one, else the variable's") {
  const TempDir dir;
  setenv("SEALANT_RUNTIME_DIR", (dir / "variable").c_str(), 1);
  CHECK(find_runtime_dir("") == dir / "variable");
  CHECK(find_runtime_dir("given") == "given");
  CHECK(std::filesystem::is_empty(dir.path()));
  CHECK(std::filesystem::is_directory(make_runtime_dir("")));
  unsetenv("SEALANT_RUNTIME_DIR");
}

TEST_CASE("Priorities are read as people type them") {
  CHECK(parse_priority(" Winning-PoSt\r") == Priority::winning_post);
  CHECK(parse_priority("windowpost") == Priority::window_post);
  CHECK(parse_priority("AUTO") == Priority::infer);
  CHECK_FALSE(parse_priority("post"));
}

TEST_CASE("Other people's text stays text") {
  const std::string hostile = "a\n\x1b[2J\xc2\x9b\xe2\x80\xae\xff\xed\xa0\x80 é\"\\";
  const std::string safe = printable(hostile);
  CHECK(safe == R"(a\n\x1b[2J\u009b\u202e\xff\xed\xa0\x80 é"\)");
  CHECK(printable(safe) == safe);
  CHECK(printable("ééééé", 10) == "ééééé");
  CHECK(printable("éééééé", 10) == "ééé...");
  CHECK(
      Json::object({{"k\n", hostile}, {"list", Json::array().push(-1).push(0.5).push(Json())}})
          .text() ==
      R"({"k\u000a": "a\u000a\u001b[2J\u009b\u202e\ufffd\ufffd\ufffd\ufffd é\"\\", "list": [-1, 0.5, null]})");
}

TEST_CASE("Sizes and times change unit where they would round up to the next") {
  CHECK(format_bytes(1023) == "1023 B");
  CHECK(format_bytes((1 << 20) - 1) == "1.0 MiB");
  CHECK(format_bytes(~std::uint64_t{0}) == "16.0 EiB");
  CHECK(format_duration(999'900) == "1.0 ms");
  CHECK(format_duration(999'999'999) == "1.00 s");
  CHECK(format_duration(185'000'000'000) == "3m 05s");
  CHECK(format_duration(90'000'000'000'000) == "1d 01h");
}

}  // namespace
}  // namespace sealant::test
