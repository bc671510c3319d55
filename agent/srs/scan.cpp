#include "agent/srs/scan.h"

#include <algorithm>
#include <future>
#include <thread>

#include "agent/format.h"

namespace sealant::agent {
namespace {

bool on_curve(const prover::G1Affine& point) { return blst_p1_affine_on_curve(&point); }
bool on_curve(const prover::G2Affine& point) { return blst_p2_affine_on_curve(&point); }

/// On half of the cores, as proofs go on meanwhile.
template <class Point>
void scan(std::span<const Point> points, std::string_view section,
          std::optional<std::string>& found) {
  if (found) return;
  const std::size_t threads = std::max(std::thread::hardware_concurrency() / 2, 1U);
  std::vector<std::future<std::optional<std::size_t>>> parts;
  parts.reserve(threads);
  for (std::size_t part = 0; part < threads; ++part) {
    parts.push_back(std::async(std::launch::async, [=]() -> std::optional<std::size_t> {
      const std::size_t end = points.size() * (part + 1) / threads;
      for (std::size_t i = points.size() * part / threads; i < end; ++i) {
        if (!on_curve(points[i])) return i;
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
  scan(std::span(srs.vk.ic), "ic", found);
  scan(srs.h, "h", found);
  scan(srs.l, "l", found);
  scan(srs.a, "a", found);
  scan(srs.b_g1, "b_g1", found);
  scan(srs.b_g2, "b_g2", found);
  return found;
}

}  // namespace sealant::agent
