// Prepared bases on the CPU, and their file.
#include <fcntl.h>

#include <algorithm>
#include <atomic>
#include <catch2/generators/catch_generators.hpp>

#include "failure.h"
#include "prover/field.h"
#include "prover/prepared/file.h"
#include "prover/setup/setup.h"
#include "tests/support/circuits.h"
#include "tests/support/prepared_suite.h"
#include "tests/support/proving.h"

using namespace sealant;
using namespace sealant::prover;
using namespace sealant::test;
using Catch::Matchers::ContainsSubstring;

namespace {

/// In thousandths of the progress.
constexpr std::uint64_t kStartOfCheck = 930;

Platform& host() {
  static const std::unique_ptr<Platform> platform = make_cpu_platform();
  return *platform;
}

struct Small : PreparedFixture {
  Small() : PreparedFixture(host(), shaped("porep", 6)) {}

  /// Stops at a checkpoint. Returns whether it ended before that.
  [[nodiscard]] bool prepare_until(std::size_t last) const {
    std::size_t passed = 0;
    const std::string error = error_of([&] {
      prepare({.progress = [&](std::uint64_t, std::uint64_t) { return passed++ < last; },
               .save_interval = 0});
    });
    if (error != "no error") REQUIRE_THAT(error, ContainsSubstring("cancelled: "));
    return error == "no error";
  }

  /// Stops after the first save whose header is the wanted one.
  void prepare_until_saved(const std::function<bool(const prepared::Header&)>& is_wanted) const {
    std::atomic<bool> stops = false;
    const prepared::Options options{
        .progress = [&](std::uint64_t, std::uint64_t) { return !stops; },
        .save_interval = 0,
        .saved = [&] { stops = stops || is_wanted(header_of(partial)); }};
    CHECK_FAILS(prepare(options), cancelled, "was stopped");
  }

  [[nodiscard]] static prepared::Header header_of(const std::string& file) {
    prepared::Header header;
    io::File(std::filesystem::path(file)).read(0, std::as_writable_bytes(std::span(&header, 1)));
    return header;
  }

  const std::string partial = path + ".partial";
};

/// Leaves the last point of each run of products as it was.
struct WrongPlatform final : Platform {
  [[nodiscard]] std::string name() const override { return host().name(); }
  [[nodiscard]] std::vector<Device> devices() const override { return {}; }
  std::unique_ptr<Backend> open(const BackendOptions& /*options*/) override { return {}; }
  Pin pin(std::span<std::byte> /*memory*/) override { return {}; }
  std::optional<std::size_t> decode_points(Group group, std::span<std::byte> points) override {
    return host().decode_points(group, points);
  }
  bool vouches_for(Group group, std::span<const std::byte> points) override {
    return host().vouches_for(group, points);
  }
  void multiply_generator(Group group, std::span<const Fr> scalars,
                          std::span<std::byte> points) override {
    host().multiply_generator(group, scalars, points);
  }
  void multiply_points(std::span<G1Affine> points, std::span<const Fr> scalars) override {
    host().multiply_points(points.first(points.size() - 1), scalars);
  }
  void run_butterflies(const Butterflies& /*pairs*/, std::span<const Fr> /*scalars*/) override {}
};

void flip(const std::string& path, std::size_t offset) {
  std::string bytes = read_file(path);
  bytes.at(offset) ^= 2;
  write_file(path, bytes);
}

}  // namespace

TEST_CASE("CPU: multiples of points") { check_point_multiples(host()); }
TEST_CASE("CPU: preparing bases") { check_preparing(host(), 9); }
TEST_CASE("CPU: proofs with prepared bases") { check_prepared_proofs(host(), {}, 13); }

TEST_CASE("prepared: a file that is stale, cut short or damaged is named and passed over") {
  const Small small;
  const auto original = small.load();
  CHECK_FALSE(original->prepared);
  CHECK(original->prepared_problem.empty());
  small.prepare_from_secrets();
  CHECK(small.load()->prepared);
  const std::size_t size = std::filesystem::file_size(small.path);

  std::string cause;
  SECTION("empty") {
    write_file(small.path, "");
    cause = "is no file of prepared bases";
  }
  SECTION("a folder") {
    std::filesystem::remove(small.path);
    std::filesystem::create_directory(small.path);
    cause = "cannot be read";
  }
  SECTION("newer") {
    flip(small.path, offsetof(prepared::Header, version));
    cause = "has format 3, and this version reads 1";
  }
  SECTION("cut short") {
    std::filesystem::resize_file(small.path, size - 96);
    cause = "bytes in place of " + std::to_string(size);
  }
  SECTION("a bit of the rows") {
    flip(small.path, prepared::Header::kBytes + 3);
    cause = "is damaged in its set of rows";
  }
  SECTION("a bit of l") {
    flip(small.path, Small::header_of(small.path).offset(Query::l, 5));
    cause = "is damaged in section \"l\"";
  }
  SECTION("a bit of h") {
    flip(small.path, size - 1);
    cause = "is damaged in section \"h\"";
  }
  SECTION("unfinished") {
    CHECK_FALSE(small.prepare_until(5));
    std::filesystem::rename(small.partial, small.path);
    cause = "is unfinished";
  }
  SECTION("of another set-up") {
    setup::write_params(small.circuit, host(), small.params.get(), "p.params", {.seed = 1});
    small.prepare();
    setup::write_params(small.circuit, host(), small.params.get(), "p.params");
    cause = "was made from other parameters";
  }
  const auto srs = small.load();
  CHECK_FALSE(srs->prepared);
  CHECK_THAT(srs->prepared_problem, ContainsSubstring(small.path) && ContainsSubstring(cause));
  for (const Query query : kQueries)
    CHECK(bytes_of_section(*srs, query) == bytes_of_section(*original, query));
}

TEST_CASE("prepared: after a stop at any point, it goes on to the same bytes") {
  const Small small;
  small.prepare_from_secrets();
  const std::string right = read_file(small.path);
  std::size_t latest_start = 0;
  for (std::size_t last = 0;; ++last) {
    CAPTURE(last);
    std::filesystem::remove(small.path);
    if (small.prepare_until(last)) break;
    CHECK_FALSE(std::filesystem::exists(small.path));
    // A kill in the middle of a save leaves other bytes than the header's checksum is of.
    if (last % 5 == 4 && std::filesystem::exists(small.partial)) {
      const prepared::Header header = Small::header_of(small.partial);
      if (header.stages != 0)
        flip(small.partial, header.offset(Query::h, header.first_of(header.step) + 9));
    }
    std::uint64_t start = 0;
    small.prepare({.progress = [&](std::uint64_t done, std::uint64_t) {
      if (start == 0) start = done;
      return true;
    }});
    latest_start = std::max(latest_start, start);
    REQUIRE((read_file(small.path) == right));
    CHECK_FALSE(std::filesystem::exists(small.partial));
  }
  CHECK(latest_start >= kStartOfCheck);
}

TEST_CASE("prepared: a file that stages of radix 2 left, with no sum of the source, is finished") {
  const Small small;
  small.prepare_from_secrets();
  const std::string right = read_file(small.path);
  std::filesystem::remove(small.path);
  using enum prepared::Step;
  const prepared::Step step = GENERATE(for_h, for_b, for_c, check);
  small.prepare_until_saved([&](const prepared::Header& header) {
    return header.step == step && (step == check || header.stages == 4);
  });

  prepared::Header header = Small::header_of(small.partial);
  header.source_sum = {};
  const Fd fd = open_file(small.partial, O_WRONLY);
  if (step != check) {
    // Other points, under their plain checksum.
    const std::vector points(small.rows.sizes.domain(), *blst_p1_affine_generator());
    const auto bytes = std::as_bytes(std::span(points));
    write_at(fd.get(), header.offset(Query::h, header.first_of(step)), bytes, "");
    header.h_crc = prepared::Crc(bytes).value;
  }
  write_at(fd.get(), 0, std::as_bytes(std::span(&header, 1)), "");
  small.prepare();
  CHECK((read_file(small.path) == right));
}

TEST_CASE(
    "prepared: the source's sum is kept over a stop, unless it is damaged or the source new") {
  const Small small;
  small.prepare_until_saved([](const prepared::Header& header) { return header.stages == 3; });
  const std::uint64_t seed = Small::header_of(small.partial).source_sum.seed;
  bool is_kept = false;
  SECTION("as it is") { is_kept = true; }
  SECTION("damaged") {
    flip(small.partial, offsetof(prepared::Header, source_sum) + offsetof(prepared::SavedSum, sum));
  }
  SECTION("written to") {
    const std::filesystem::path source = small.folder / "p.params";
    last_write_time(source, last_write_time(source) - std::chrono::hours(1));
  }
  small.prepare_until_saved(
      [](const prepared::Header& header) { return header.step == prepared::Step::for_c; });
  const prepared::SavedSum sum = Small::header_of(small.partial).source_sum;
  CHECK((sum.seed == seed) == is_kept);
  CHECK(sum.terms == small.rows.sizes.h + small.rows.sizes.l);
  small.prepare();
  CHECK(small.load()->prepared);
}

TEST_CASE("prepared: one wrong point fails the check, and leaves no file") {
  Small small;
  const Query query = GENERATE(Query::h, Query::l);
  const std::size_t index = GENERATE(0, 1, 30);
  bool spoilt = false;
  const auto spoil_before_the_check = [&](std::uint64_t done, std::uint64_t) {
    if (done < kStartOfCheck || std::exchange(spoilt, true)) return true;
    const prepared::Header header = Small::header_of(small.partial);
    const Fd fd = open_file(small.partial, O_WRONLY);
    write_at(fd.get(), header.offset(query, index),
             std::as_bytes(std::span(blst_p1_affine_generator(), 1)), "");
    return true;
  };
  CHECK_FAILS(small.prepare({.progress = spoil_before_the_check}), device_failed,
              "do not agree with it");
  CHECK_FALSE(std::filesystem::exists(small.path));
  CHECK_FALSE(std::filesystem::exists(small.partial));
}

TEST_CASE("prepared: a platform that multiplies wrongly is refused before the work") {
  WrongPlatform wrong;
  const PreparedFixture fixture(wrong, shaped("porep", 6));
  CHECK_FAILS(fixture.prepare(), device_failed, "gave a wrong multiple of a point");
}

TEST_CASE("prepared: another circuit's file, and a second writer, are refused") {
  Small small;
  bool tried = false;
  small.prepare({.progress = [&](std::uint64_t, std::uint64_t) {
    if (std::filesystem::exists(small.partial) && !std::exchange(tried, true))
      CHECK_FAILS(small.prepare(), in_use, "another process is writing");
    return true;
  }});
  CHECK(small.load()->prepared);
  ++small.rows.sizes.l;
  CHECK_FAILS(small.prepare(), srs_mismatch, "does not have the sizes of its circuit");
}
