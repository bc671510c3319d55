#include "tests/support/streaming_suite.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <thread>

#include "io/params_layout.h"
#include "prover/bases/files.h"
#include "prover/field.h"
#include "prover/setup/setup.h"
#include "prover/setup/synthetic.h"
#include "tests/support/circuits.h"

namespace sealant::test {

using namespace prover;
using namespace std::chrono_literals;
using Catch::Matchers::ContainsSubstring;

namespace {

setup::Circuit circuit_like(const char* shape, unsigned log_domain) {
  return setup::synthetic_circuit(scaled(setup::filecoin_shape(shape), log_domain));
}

void check_equal(const QuerySums& sums, const QuerySums& expected, bool with_b_g1) {
  CHECK(blst_p1_is_equal(&sums.a, &expected.a));
  CHECK((with_b_g1 ? blst_p1_is_equal(&sums.b_g1, &expected.b_g1) : blst_p1_is_inf(&sums.b_g1)));
  CHECK(blst_p2_is_equal(&sums.b_g2, &expected.b_g2));
  CHECK(blst_p1_is_equal(&sums.h_and_l, &expected.h_and_l));
}

Error failure_of(Backend& backend, const StreamedCircuit& job, ListFeed& feed) {
  try {
    backend.prove(*job.srs, feed);
  } catch (const Error& error) {
    CHECK(feed.sums.empty());
    CHECK(feed.errors.empty());
    return error;
  }
  FAIL("it proved");
  return {Code::internal, ""};
}

/// As a disk's own fault does, it leaves the file's times as they were.
void flip_bit(int fd, std::uint64_t offset) {
  struct stat before{};
  char byte = 0;
  REQUIRE((fstat(fd, &before) == 0 && pread(fd, &byte, 1, offset) == 1));
  byte ^= 1;
  const std::array times{before.st_atim, before.st_mtim};
  REQUIRE((pwrite(fd, &byte, 1, offset) == 1 && futimens(fd, times.data()) == 0));
}

}  // namespace

StreamedCircuit::StreamedCircuit(Platform& platform, setup::Circuit made)
    : circuit(std::move(made)),
      file(open_file(folder / "p.params", O_RDWR | O_CREAT, 0600)),
      platform_(platform) {
  setup::write_params(circuit, *make_cpu_platform(), file.get(), "p.params");
}

void StreamedCircuit::open(double share, OpenOptions options) {
  const auto alter = [this](io::ReadMethod, std::uint64_t, long result) {
    while (stalled) std::this_thread::sleep_for(1ms);
    if (reads_to_fail <= 0) return result;
    return reads_to_fail.fetch_sub(1) > 0 ? -EIO : result;
  };
  options.piece_bytes = PieceGrid::kLeastPieceBytes;
  options.faults = std::make_shared<io::ReadFaults>(
      io::ReadFaults{.ignore_page_cache = true, .alter_result = alter});
  srs = open_srs(file.get(), "p.params", platform_, options);
  srs->bases->allow({static_cast<std::uint64_t>(share * srs->bases->grid().bytes())});
}

void StreamedCircuit::add_partitions(std::size_t count) {
  while (count-- > 0) add_partition(circuit.assignment(partitions.size()));
}

void StreamedCircuit::add_partition(setup::Assignment assignment) {
  witnesses.emplace_back(platform_, assignment);
  partitions.push_back(
      make_partition(circuit.sizes(), witnesses.back().view(), circuit.densities()));
  assignments.push_back(std::move(assignment));
}

void StreamedCircuit::check(const ListFeed& feed) const {
  REQUIRE(feed.sums.size() == partitions.size());
  for (const auto& [index, sums] : feed.sums) {
    CAPTURE(index);
    check_equal(sums, expected_sums(srs->vk, assignments[index]), partitions[index].needs_b_g1);
  }
}

std::uint64_t StreamedCircuit::bytes_read() const {
  return srs->bases->files().report().bytes_read;
}

void check_streaming(Platform& platform, const OptionsFor& options, unsigned log_domain) {
  SECTION("any allowance gives the same sums, and is kept to") {
    StreamedCircuit job(platform, circuit_like(GENERATE("porep", "window-post"), log_domain));
    job.add_partitions(2);
    job.partitions[0].needs_b_g1 = false;
    for (const double share : {0.0, 0.6, 1.0}) {
      CAPTURE(share);
      job.open(share);
      const PieceGrid& grid = job.srs->bases->grid();
      const double most = std::max(share * grid.bytes(), 2.0 * grid.piece_bytes());
      ListFeed feed(job.partitions);
      feed.on_checkpoint = [&] { REQUIRE(job.srs->bases->state().piece_bytes <= most); };
      platform.open(options(job.circuit.sizes()))->prove(*job.srs, feed);
      job.check(feed);
    }
  }

  StreamedCircuit job(platform, circuit_like("porep", log_domain));
  const auto backend = platform.open(options(job.circuit.sizes()));
  SECTION("the allowance changes while it proves") {
    job.add_partitions(2);
    job.open(1);
    setup::Random random(1);
    ListFeed feed(job.partitions);
    feed.on_checkpoint = [&] {
      job.srs->bases->allow({random() % (job.circuit.sizes().bytes() * 5 / 4), random() % 2 == 0});
    };
    backend->prove(*job.srs, feed);
    job.check(feed);
  }
  SECTION("values other than bits lie at other places in each witness") {
    setup::Random random(2);
    for (const std::size_t count : {3UL, 5UL, job.circuit.sizes().l / 3UL, 150UL, 150UL}) {
      setup::Assignment assignment = job.circuit.assignment(count);
      for (std::size_t i = 0; i < count; ++i) {
        assignment.aux[random() % assignment.aux.size()] = setup::random_scalar(random);
      }
      job.add_partition(assignment);
    }
    job.open(0.5);
    ListFeed feed(job.partitions);
    backend->prove(*job.srs, feed);
    // Such values do not give the rows, so the secrets cannot tell the sums. blst does.
    const auto host = make_cpu_platform();
    const auto whole = load_srs(job.file.get(), "p", *host);
    for (std::size_t i = 0; i < job.partitions.size(); ++i) {
      CAPTURE(i);
      check_equal(feed.sums.at(i), prove_one(*host->open({}), *whole, job.partitions[i]), true);
    }
  }
  SECTION("without B in G1, most of that section is never read") {
    job.add_partitions(1);
    job.partitions[0].needs_b_g1 = false;
    job.open(1);
    ListFeed feed(job.partitions);
    backend->prove(*job.srs, feed);
    job.check(feed);
    const PieceGrid& grid = job.srs->bases->grid();
    CHECK(job.srs->bases->state().kept_bytes == grid.bytes() - grid.section(Query::b_g1).bytes());
  }
}

void check_loading(Platform& platform) {
  // H has more pieces than are decoded at once.
  StreamedCircuit job(platform, circuit_like("porep", 12));
  const auto fill = [&](BaseStore& store) {
    store.allow({.bytes = store.grid().bytes(), .fill = true});
    BaseStore::State state;
    for (; !state.filled && !state.failure; state = store.state()) std::this_thread::sleep_for(1ms);
    return state.failure;
  };
  {
    job.open(0);
    BaseStore& store = *job.srs->bases;
    const PieceNumber last = store.grid().pieces() - 1;
    REQUIRE_FALSE(fill(store));
    CHECK_FALSE(store.await_filled());
    CHECK(store.kept(store.grid().pieces_of(store.grid().section(Query::h)).back())->decoded);
    CHECK(store.kept(last)->decoded == (platform.name() == "cpu"));
  }

  const io::Section section = io::read_params_layout(io::File(job.file.get(), "p"))[Query::b_g1];
  flip_bit(job.file.get(), section.end() - 20);
  job.open(0);
  const std::optional<Error> failure = fill(*job.srs->bases);
  REQUIRE(failure);
  CHECK_THAT(failure->what(), ContainsSubstring("point " + std::to_string(section.count - 1) +
                                                " of section \"b_g1\""));
}

void check_read_faults(Platform& platform, const OptionsFor& options, unsigned log_domain) {
  if (!io::io_uring_problem().empty()) SKIP(io::io_uring_problem());
  StreamedCircuit job(platform, circuit_like("porep", log_domain));
  job.add_partitions(1);
  const auto backend = platform.open(options(job.circuit.sizes()));
  const io::ParamsLayout layout = io::read_params_layout(io::File(job.file.get(), "p"));
  const std::string whole = read_file(job.folder / "p.params");
  job.open(0.1);
  ListFeed feed(job.partitions);

  SECTION("a read that fails is tried again") {
    job.reads_to_fail = 3;
    backend->prove(*job.srs, feed);
    job.check(feed);
    CHECK(job.reads_to_fail <= 0);
  }
  SECTION("a disk that goes on failing") {
    job.reads_to_fail = 1'000'000;
    const Error error = failure_of(*backend, job, feed);
    CHECK(error.code() == Code::io_failed);
    CHECK_THAT(error.what(), ContainsSubstring("cannot read p.params at offset"));
  }
  SECTION("a file that is cut") {
    feed.on_checkpoint = [&] { REQUIRE(ftruncate(job.file.get(), layout[Query::h].offset) == 0); };
    const Error error = failure_of(*backend, job, feed);
    CHECK((error.code() == Code::srs_truncated || error.code() == Code::srs_corrupt));
    CHECK_THAT(error.what(), ContainsSubstring("while it was read"));
  }
  SECTION("a file that is written to") {
    feed.on_checkpoint = [&] {
      const std::array<timespec, 2> times{{{1, 0}, {1, 0}}};
      REQUIRE(futimens(job.file.get(), times.data()) == 0);
    };
    CHECK_THAT(failure_of(*backend, job, feed).what(), ContainsSubstring("was written to"));
  }
  SECTION("a bit that flips on the disk") {
    const io::Section section = layout[GENERATE(Query::h, Query::a, Query::b_g2)];
    flip_bit(job.file.get(), section.end() - (2 * section.point_bytes) + 70);
    const Error error = failure_of(*backend, job, feed);
    CHECK(error.code() == Code::srs_corrupt);
    CHECK_THAT(error.what(), ContainsSubstring("point " + std::to_string(section.count - 2) +
                                               " of section \"" + std::string(section.name)));
  }
  SECTION("a disk that gives nothing: the back end says so, and can be stopped") {
    job.stalled = true;
    feed.on_checkpoint = [&] {
      if (std::ranges::count(feed.phases, Phase::disk) != 0) feed.checkpoints_allowed = 0;
    };
    backend->prove(*job.srs, feed);
    CHECK(feed.sums.empty());
  }
  SECTION("a disk that gives nothing for too long") {
    job.open(0.1, {.patience = 50ms});
    job.stalled = true;
    CHECK_THAT(failure_of(*backend, job, feed).what(),
               ContainsSubstring("the disk has given nothing of p.params"));
  }

  // The back end is none the worse for it.
  job.stalled = false;
  job.srs.reset();
  job.reads_to_fail = 0;
  REQUIRE(pwrite(job.file.get(), whole.data(), whole.size(), 0) == std::ssize(whole));
  job.open(0.5);
  ListFeed again(job.partitions);
  backend->prove(*job.srs, again);
  job.check(again);
}

}  // namespace sealant::test
