#include "io/base/json.h"

#include <array>
#include <charconv>
#include <cmath>
#include <cstdio>

#include "io/base/utf8.h"

namespace sealant {
namespace {

void append_quoted(std::string& out, std::string_view text) {
  out += '"';
  while (!text.empty()) {
    const Character character = first_character(text);
    if (!character.valid) {
      out += "\\ufffd";
    } else if (is_control(character.value)) {
      std::array<char, 16> escape{};
      std::snprintf(escape.data(), escape.size(), "\\u%04x",
                    static_cast<unsigned>(character.value));
      out += escape.data();
    } else if (character.bytes == 1) {
      if (text[0] == '"' || text[0] == '\\') out += '\\';
      out += text[0];
    } else {
      out += text.substr(0, character.bytes);
    }
    text.remove_prefix(character.bytes);
  }
  out += '"';
}

}  // namespace

Json::Json(double value) {
  if (!std::isfinite(value)) return;
  std::array<char, 32> digits{};
  text_.assign(digits.data(), std::to_chars(digits.begin(), digits.end(), value).ptr);
}

Json::Json(std::string_view value) : text_() { append_quoted(text_, value); }

Json Json::object(std::initializer_list<std::pair<std::string_view, Json>> members) {
  Json json;
  json.text_ = "{}";
  for (const auto& [key, value] : members) json.set(key, value);
  return json;
}

Json Json::array() {
  Json json;
  json.text_ = "[]";
  return json;
}

Json& Json::set(std::string_view key, const Json& value) {
  reopen();
  append_quoted(text_, key);
  text_.append(": ").append(value.text_).push_back('}');
  return *this;
}

Json& Json::push(const Json& value) {
  reopen();
  text_.append(value.text_).push_back(']');
  return *this;
}

void Json::reopen() {
  text_.pop_back();
  if (text_.size() > 1) text_ += ", ";
}

}  // namespace sealant
