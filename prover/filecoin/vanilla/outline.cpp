#include "prover/filecoin/vanilla/outline.h"

#include <algorithm>

#include "prover/filecoin/generator.h"

namespace sealant::filecoin::json {
namespace {

constexpr std::ptrdiff_t kCutDepth = 3;
/// Keeps the list of cuts small beside the text.
constexpr std::size_t kLeastCut = 1024;
constexpr std::size_t kNowhere = std::string_view::npos;

/// The place after the string that opens at `quote`.
std::size_t after_string(std::string_view text, std::size_t quote) {
  while ((quote = text.find('"', quote + 1)) != kNowhere) {
    const std::size_t backslashes = quote - 1 - text.find_last_not_of('\\', quote - 1);
    if (backslashes % 2 == 0) return quote + 1;
  }
  return text.size();
}

}  // namespace

Outline::Outline(std::string_view whole) : whole_(whole) {
  std::ptrdiff_t depth = 0;
  std::size_t start = 0;
  for (std::size_t at = 0; at < whole.size();) {
    const std::string_view before_string = whole.substr(0, whole.find('"', at));
    std::size_t open = before_string.find('{', at);
    std::size_t close = before_string.find('}', at);
    while (open != kNowhere || close != kNowhere) {
      if (open < close) {
        if (++depth == kCutDepth) start = open;
        open = before_string.find('{', open + 1);
      } else {
        if (depth-- == kCutDepth && close - start >= kLeastCut) cut(start, close);
        close = before_string.find('}', close + 1);
      }
    }
    at = after_string(whole, before_string.size());
  }
  if (!cuts_.empty()) outline_.append(whole.substr(copied())).append(kVanillaPadding, ' ');
}

void Outline::cut(std::size_t open, std::size_t close) {
  outline_ += whole_.substr(copied(), open + 1 - copied());
  cuts_.push_back({outline_.size(), close});
}

std::string_view Outline::text() const {
  return cuts_.empty() ? whole_
                       : std::string_view(outline_).substr(0, outline_.size() - kVanillaPadding);
}

std::size_t Outline::place_in_whole(std::size_t place) const {
  const auto next = std::ranges::upper_bound(cuts_, place, {}, &Cut::in_outline);
  if (next == cuts_.begin()) return place;
  const Cut& last = *std::prev(next);
  return last.in_whole + (place - last.in_outline);
}

std::string_view Outline::whole(std::string_view value) const {
  const auto place = static_cast<std::size_t>(value.data() - text().data());
  const std::size_t begin = place_in_whole(place);
  return whole_.substr(begin, place_in_whole(place + value.size()) - begin);
}

}  // namespace sealant::filecoin::json
