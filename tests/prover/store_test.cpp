// An SRS's points in less memory than they take, and the CPU back end on them.
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <future>
#include <thread>

#include "prover/bases/files.h"
#include "prover/setup/synthetic.h"
#include "tests/support/circuits.h"
#include "tests/support/streaming_suite.h"

using namespace sealant;
using namespace sealant::prover;
using namespace sealant::test;

namespace {

using Place = PieceState::Place;

constexpr std::uint64_t kGiB = std::uint64_t{1} << 30;
const OptionsFor kNoOptions = [](const SrsSizes&) { return BackendOptions{}; };

/// Makes the reads that are due, and returns their pieces.
std::vector<PieceNumber> read_all(const Holding& holding, std::vector<PieceState>& pieces,
                                  const std::vector<const Outlook*>& readers) {
  std::vector<PieceNumber> order;
  while (const auto step = next_read(holding, pieces, readers)) {
    REQUIRE(order.size() < pieces.size());
    if (step->replaces) pieces[*step->replaces] = {};
    pieces[step->piece].place = step->piece < holding.kept ? Place::kept : Place::ring;
    order.push_back(step->piece);
  }
  return order;
}

}  // namespace

TEST_CASE("CPU: an SRS that streams") { check_streaming(*make_cpu_platform(), kNoOptions, 11); }
TEST_CASE("CPU: faults of the disk") { check_read_faults(*make_cpu_platform(), kNoOptions, 9); }
TEST_CASE("CPU: loading an SRS") { check_loading(*make_cpu_platform()); }

TEST_CASE("store: an allowance goes to the ring, then to H, and to B in G1 last") {
  const PieceGrid grid({{(1U << 27) - 1, 130'169'893, 129'753'292, 33'063'788, 33'063'788}},
                       SIZE_MAX);
  CHECK(grid.piece_bytes() == 96 << 20);
  const Holding holding(grid, (13 * kGiB) + (kGiB / 8));
  CHECK(holding.ring == 12);
  CHECK(grid.range(holding.kept - 1).end() == grid.section(Query::h).count);
  CHECK(grid.range(Holding(grid, grid.bytes() - 1).kept).query == Query::b_g1);
  CHECK(Holding(grid, grid.bytes()).ring == 0);
  CHECK(Holding(grid, 0).kept == 0);
  CHECK(PieceGrid({{1U << 27, 0, 0, 0, 0}}, 0).pieces() <= PieceGrid::kMostPieces);
}

TEST_CASE("store: the piece that is wanted last makes room") {
  Holding holding;
  holding.kept = 2;
  holding.ring = 3;
  std::vector<PieceState> pieces(20);
  Outlook stalled{{5, 6, 7, 8, 9}};
  CHECK(read_all(holding, pieces, {&stalled}) == std::vector<PieceNumber>{5, 6, 7});

  Outlook hurried{{12, 0, 13}, true};
  CHECK(read_all(holding, pieces, {&stalled, &hurried}) == std::vector<PieceNumber>{12, 0});
  CHECK(pieces[7].place == Place::file);

  const Outlook follower{{5, 6}, true};
  CHECK(read_all(holding, pieces, {&stalled, &hurried, &follower}).empty());
}

TEST_CASE("store: readers that outnumber its buffers all get the right points") {
  const auto platform = make_cpu_platform();
  StreamedCircuit job(*platform, mixed_circuit(500));
  const auto whole = load_srs(job.file.get(), "p", *platform);
  job.open(0);
  BaseStore& store = *job.srs->bases;
  const std::string file = read_file(job.folder / "p.params");
  const io::ParamsLayout layout = io::read_params_layout(io::File(job.file.get(), "p"));
  std::vector<std::future<std::string>> readers;
  readers.reserve(kQueries.size());
  for (const Query query : kQueries) {
    readers.push_back(std::async(std::launch::async, [&store, query] {
      BaseCursor cursor(store);
      const BaseRange section = store.grid().section(query);
      cursor.expect({&section, 1});
      std::string bytes;
      for (const PieceNumber number : store.grid().pieces_of(section)) {
        const PieceHandle piece = cursor.get(store.grid().range(number), [] {});
        bytes.append(reinterpret_cast<const char*>(piece->bytes.data()), piece->bytes.size());
      }
      return bytes;
    }));
  }
  for (std::size_t i = 0; i < kQueries.size(); ++i) {
    const io::Section& section = layout[kQueries[i]];
    CHECK((readers[i].get() == file.substr(section.offset, section.bytes())));
  }
}

TEST_CASE("store: a read from the page cache does not hide an earlier fall-back") {
  const auto platform = make_cpu_platform();
  const StreamedCircuit job(*platform, mixed_circuit(500));
  const auto faults = std::make_shared<io::ReadFaults>(
      io::ReadFaults{.ignore_page_cache = true, .uring_setup_errno = EPERM});
  const auto srs = open_srs(job.file.get(), "p.params", *platform, {.faults = faults});
  CHECK_FALSE(bytes_of_section(*srs, Query::h).empty());
  faults->ignore_page_cache = false;
  CHECK_FALSE(bytes_of_section(*srs, Query::l).empty());
  const io::ReadReport slowest = srs->bases->files().report().slowest.value_or(io::ReadReport{});
  CHECK(slowest.method == io::ReadMethod::pread);
  CHECK_FALSE(slowest.fallback.empty());
}

TEST_CASE("store: it fills what it may keep, reads that only once, and gives it back") {
  const auto platform = make_cpu_platform();
  StreamedCircuit job(*platform, mixed_circuit(500));
  job.open(0);
  BaseStore& store = *job.srs->bases;
  store.allow({.bytes = store.grid().bytes(), .fill = true});
  CHECK_FALSE(store.await_filled());
  CHECK(store.state().kept_bytes == store.grid().bytes());
  for (const Query query : kQueries) CHECK_FALSE(bytes_of_section(*job.srs, query).empty());
  CHECK(job.bytes_read() == store.grid().bytes());

  const PieceHandle in_hand = store.kept(0);
  store.allow({});
  while (store.state().piece_bytes != in_hand->bytes.size()) std::this_thread::yield();
}
