// Writes JSON. It holds only the text, so it is cheap to include and quick enough for the agent's
// loop; reading is left to nlohmann::json.
#pragma once

#include <concepts>
#include <initializer_list>
#include <string>
#include <string_view>
#include <utility>

namespace sealant {

///   Json::object({{"valid", true}, {"inputs", 3}}).set("names", Json::array().push("a"))
class Json {
 public:
  // NOLINTBEGIN(google-explicit-constructor): values convert, as in the example.
  Json() = default;  ///< null
  Json(bool value) : text_(value ? "true" : "false") {}
  template <std::integral T>
  Json(T value) : text_(std::to_string(value)) {}
  Json(double value);
  /// Bytes that are not UTF-8 become U+FFFD.
  Json(std::string_view value);
  Json(const std::string& value) : Json(std::string_view(value)) {}
  Json(const char* value) : Json(std::string_view(value)) {}
  // NOLINTEND(google-explicit-constructor)

  static Json object(std::initializer_list<std::pair<std::string_view, Json>> members = {});
  static Json array();

  /// Adds a member to an object.
  Json& set(std::string_view key, const Json& value);
  /// Adds an element to an array.
  Json& push(const Json& value);

  /// One line.
  [[nodiscard]] const std::string& text() const { return text_; }

 private:
  /// Takes the closing bracket off, ready for one more entry.
  void reopen();

  std::string text_ = "null";
};

}  // namespace sealant
