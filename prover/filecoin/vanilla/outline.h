// A JSON text without the contents of the large objects that lie inside two others.
//
// A commit phase 1 is tens of millions of numbers, nearly all inside its challenges. With those
// emptied the rest parses in no time, and each challenge is parsed on a core of its own.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace sealant::filecoin::json {

class Outline {
 public:
  /// Takes any bytes, which must outlive it. Their faults are left for the parser to find.
  explicit Outline(std::string_view whole);

  /// Followed by kVanillaPadding readable bytes, if the whole text is.
  [[nodiscard]] std::string_view text() const;
  /// What a value in text() stands for.
  [[nodiscard]] std::string_view whole(std::string_view value) const;

 private:
  /// Where an emptied object's closing brace is.
  struct Cut {
    std::size_t in_outline;
    std::size_t in_whole;
  };

  void cut(std::size_t open, std::size_t close);
  [[nodiscard]] std::size_t copied() const { return cuts_.empty() ? 0 : cuts_.back().in_whole; }
  [[nodiscard]] std::size_t place_in_whole(std::size_t place) const;

  std::string_view whole_;
  std::string outline_;  ///< Empty if nothing is cut.
  std::vector<Cut> cuts_;
};

}  // namespace sealant::filecoin::json
