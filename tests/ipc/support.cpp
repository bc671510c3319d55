#include "tests/ipc/support.h"

#include <blst.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <csignal>
#include <cstring>
#include <filesystem>
#include <random>
#include <utility>

#include "ipc/witness/file.h"

namespace sealant::test {

using witness::Scalar;
using witness::Vector;

void check_error(Code code, const std::string& words, const std::function<void()>& action) {
  INFO("expecting " << name(code) << " with \"" << words << "\"");
  try {
    action();
  } catch (const Error& error) {
    CHECK(name(error.code()) == name(code));
    CHECK_THAT(error.what(), Catch::Matchers::ContainsSubstring(words));
    return;
  }
  FAIL_CHECK("nothing was thrown");
}

Scalar montgomery(std::int64_t value) {
  const Scalar magnitude = {static_cast<std::uint64_t>(std::abs(value)), 0, 0, 0};
  blst_fr element;
  blst_fr_from_uint64(&element, magnitude.data());
  blst_fr_cneg(&element, &element, value < 0);
  return {element.l[0], element.l[1], element.l[2], element.l[3]};
}

Plain Plain::random(witness::Shape shape, double full_width_share, std::uint64_t seed) {
  std::mt19937_64 draw(seed);
  const auto threshold = static_cast<std::uint64_t>(full_width_share * 1e6);
  Plain plain;
  const std::array sizes = {shape.inputs, shape.aux, shape.rows, shape.rows, shape.rows};
  for (std::size_t v = 0; v < sizes.size(); ++v) {
    for (std::uint32_t i = 0; i < sizes[v]; ++i) {
      const auto small =
          static_cast<std::int64_t>(draw() % 8 == 0 ? draw() % 19 : 9 + (draw() & 1));
      plain.scalars[v].push_back(draw() % 1'000'000 < threshold
                                     ? Scalar{draw(), draw(), draw(), draw() >> 2}
                                     : montgomery(small - 9));
    }
  }
  const std::array bits = {shape.aux, shape.inputs, shape.aux};
  for (std::size_t d = 0; d < bits.size(); ++d) {
    for (std::uint32_t at = 0; at < bits[d]; at += 64) {
      plain.densities[d].push_back(draw() >> (64 - std::min(64U, bits[d] - at)));
    }
  }
  return plain;
}

Plain Plain::decode(const witness::View& view) {
  Plain plain;
  for (std::size_t v = 0; v < plain.scalars.size(); ++v) {
    const auto vector = static_cast<Vector>(v);
    plain.scalars[v].resize(view.size(vector));
    for (const witness::Block& block : view.blocks(vector)) {
      unpack(vector, block, std::span(plain.scalars[v]).subspan(block.first, block.count));
    }
  }
  for (std::size_t d = 0; d < plain.densities.size(); ++d) {
    const auto vector = static_cast<Vector>(plain.scalars.size() + d);
    plain.densities[d].resize((view.size(vector) + 63) / 64);
    for (const witness::Block& block : view.blocks(vector)) {
      std::memcpy(&plain.densities[d][block.first / 64], block.payload,
                  (block.count + 63) / 64 * 8);
    }
  }
  return plain;
}

Plain Plain::read(const std::string& path) {
  constexpr std::size_t kSegmentBytes = 16 << 20;
  const witness::File file(path);
  const auto segment = std::make_unique_for_overwrite<std::byte[]>(kSegmentBytes);
  witness::ExtentWriter writer({segment.get()}, kSegmentBytes);
  writer.append(file);
  return decode({file.shape(), {{segment.get(), writer.used_bytes()[0]}}});
}

witness::Source Plain::source() const {
  return {scalars[0], scalars[1],   scalars[2],   scalars[3],
          scalars[4], densities[0], densities[1], densities[2]};
}

std::span<const std::byte> as_bytes(const std::string& text) {
  return std::as_bytes(std::span(text));
}

std::size_t open_descriptors() {
  return std::distance(std::filesystem::directory_iterator("/proc/self/fd"), {});
}

Forked::Forked(const std::function<void()>& action) : pid_(::fork()) {
  if (pid_ != 0) {
    REQUIRE(pid_ > 0);
    return;
  }
  ::prctl(PR_SET_PDEATHSIG, SIGKILL);
  try {
    action();
  } catch (...) {
    ::_exit(1);
  }
  ::_exit(0);
}

void Forked::kill() {
  if (pid_ <= 0) return;
  ::kill(pid_, SIGKILL);
  ::waitpid(std::exchange(pid_, 0), nullptr, 0);
}

}  // namespace sealant::test
