#include "agent/srs/scan.h"

#include <algorithm>
#include <future>
#include <thread>

#include "agent/format.h"
#include "prover/group.h"

namespace sealant::agent {
namespace {

/// On half of the cores, as proofs go on meanwhile.
template <class Point>
void scan(std::span<const std::byte> bytes, std::string_view section,
          std::optional<std::string>& found) {
  if (found) return;
  const std::span points(reinterpret_cast<const Point*>(bytes.data()),
                         bytes.size() / sizeof(Point));
  const std::size_t threads = std::max(std::thread::hardware_concurrency() / 2, 1U);
  std::vector<std::future<std::optional<std::size_t>>> parts;
  parts.reserve(threads);
  for (std::size_t part = 0; part < threads; ++part) {
    parts.push_back(std::async(std::launch::async, [=]() -> std::optional<std::size_t> {
      const std::size_t end = points.size() * (part + 1) / threads;
      for (std::size_t i = points.size() * part / threads; i < end; ++i) {
        if (!prover::Curve<Point>::on_curve(&points[i])) return i;
      }
      return std::nullopt;
    }));
  }
  for (auto& part : parts) {
    const std::optional<std::size_t> index = part.get();
    if (index && !found) found = text("point {} of section \"{}\"", *index, section);
  }
}

}  // namespace

std::optional<std::string> find_damaged_point(const prover::Srs& srs) {
  std::optional<std::string> found;
  scan<prover::G1Affine>(std::as_bytes(std::span(srs.vk.ic)), "ic", found);
  for (const prover::Query query : prover::kQueries) {
    const bool in_g1 = prover::group_of(query) == prover::Group::g1;
    (in_g1 ? scan<prover::G1Affine> : scan<prover::G2Affine>)(srs.bytes(query), name(query), found);
  }
  return found;
}

}  // namespace sealant::agent
