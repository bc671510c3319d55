#include "prover/filecoin/vanilla/json.h"

#include <simdutf.h>

#include <format>
#include <utility>

#include "prover/filecoin/generator.h"
#include "prover/large_vector.h"

namespace sealant::filecoin::json {
namespace {

static_assert(kVanillaPadding >= simdjson::SIMDJSON_PADDING);

std::string cause_of(simdjson::error_code error) {
  switch (error) {
    case simdjson::EMPTY:
      return "is empty";
    case simdjson::INCOMPLETE_ARRAY_OR_OBJECT:
    case simdjson::UNCLOSED_STRING:
      return "is cut short";
    case simdjson::INCORRECT_TYPE:
    case simdjson::SCALAR_DOCUMENT_AS_VALUE:
      return "holds a value of the wrong type";
    case simdjson::UTF8_ERROR:
      return "is not UTF-8 text";
    default:
      return "is not valid JSON";
  }
}

/// Runs `read`, and puts `step` in front of the place of a fault.
void at_step(auto step, auto read) {
  try {
    read();
  } catch (Fault& fault) {
    fault.place = step() + fault.place;
    throw;
  } catch (const simdjson::simdjson_error& error) {
    throw Fault{.cause = cause_of(error.error()), .place = step()};
  }
}

std::uint8_t byte_of(std::uint64_t number) {
  if (number > 255) throw Fault{std::format("holds {}, which is no byte", number)};
  return static_cast<std::uint8_t>(number);
}

/// Only a string with escapes is copied.
std::string_view characters_of(Value text) {
  const std::string_view token = text.raw_json_token();
  if (text.type() != simdjson::ondemand::json_type::string ||
      token.find('\\') != std::string_view::npos) {
    return text.get_string();
  }
  return token.substr(1, token.rfind('"') - 1);
}

}  // namespace

void read_fields(Value object, std::initializer_list<Field> fields) {
  std::uint32_t seen = 0;
  for (simdjson::ondemand::field member : object.get_object()) {
    for (std::uint32_t bit = 1; const Field& field : fields) {
      if (member.key().unsafe_is_equal(field.name)) {
        at_step([&] { return "." + std::string(field.name); },
                [&] {
                  if (member.value().is_null()) return;
                  if ((seen & bit) != 0) throw Fault{"is there twice"};
                  seen |= bit;
                  field.read(member.value());
                });
        break;
      }
      bit <<= 1;
    }
  }
  for (const Field& field : fields) {
    if (field.required && (seen & 1) == 0) throw Fault{std::format("lacks {}", field.name)};
    seen >>= 1;
  }
}

void read_items(Value list, const std::function<void(std::size_t, Value)>& read) {
  std::size_t index = 0;
  for (auto item : list.get_array()) {
    at_step([&] { return std::format("[{}]", index); }, [&] { read(index, item.value()); });
    ++index;
  }
}

void read_items(Value list, std::size_t count,
                const std::function<void(std::size_t, Value)>& read) {
  std::size_t found = 0;
  read_items(list, [&](std::size_t index, Value item) {
    if (++found > count) throw Fault{std::format("is past the {} items expected", count)};
    read(index, item);
  });
  if (found < count) throw Fault{std::format("has {} items, and should have {}", found, count)};
}

Bytes32 read_bytes(Value list) {
  Bytes32 bytes;
  std::size_t count = 0;
  for (const std::uint64_t number : list.get_array()) {
    if (count == bytes.size()) throw Fault{"has more than 32 bytes"};
    bytes[count++] = byte_of(number);
  }
  if (count < bytes.size()) throw Fault{std::format("has {} bytes, and should have 32", count)};
  return bytes;
}

Fr read_element(Value list) {
  const std::optional<Fr> value = element_of(read_bytes(list));
  if (!value) throw Fault{"is not an element of the field", Code::vanilla_invalid};
  return *value;
}

void read_numbers(Value list, std::vector<std::byte>& out) {
  for (const std::uint64_t number : list.get_array()) out.push_back(std::byte{byte_of(number)});
}

void read_base64(Value text, std::vector<std::byte>& out) {
  const std::string_view digits = characters_of(text);
  const std::size_t start = out.size();
  const std::size_t most = start + kVanillaPadding +
                           simdutf::maximal_binary_length_from_base64(digits.data(), digits.size());
  if (start == 0) prover::reserve_large(out, most);
  out.resize(most);
  const simdutf::result result =
      simdutf::base64_to_binary(digits.data(), digits.size(), reinterpret_cast<char*>(&out[start]));
  if (result.is_err()) throw Fault{std::format("is not base64, from character {}", result.count)};
  out.resize(start + result.count);
}

void read_sector_id(Value object, Statement& statement) {
  read_fields(
      object,
      {{"Miner", [&](Value value) { statement.prover_id = prover_id_of(value.get_uint64()); }},
       {"Number", [&](Value value) { statement.sector = value.get_uint64(); }}});
}

Document::Document(std::span<const std::byte> text, std::string what, Depth depth)
    : what_(std::move(what)), size_(text.size()) {
  std::string_view parsed(reinterpret_cast<const char*>(text.data()), text.size());
  if (depth == Depth::outline) parsed = outline_.emplace(parsed).text();
  const auto error = parsed.empty()
                         ? simdjson::EMPTY
                         : parser_.iterate(parsed, parsed.size() + kVanillaPadding).get(document_);
  if (error == simdjson::MEMALLOC) throw std::bad_alloc();
  if (error != simdjson::SUCCESS) {
    throw Error(Code::malformed_input,
                std::format("{} {}. Expected a JSON object, in UTF-8.", what_, cause_of(error)));
  }
}

std::span<const std::byte> Document::text_of(Value value) const {
  const std::string_view text = value.raw_json();
  return std::as_bytes(std::span(outline_ ? outline_->whole(text) : text));
}

void Document::read(const std::function<void(Value)>& read_object) {
  read_whole(Type::object, read_object);
}

void Document::read_list(const std::function<void(Value)>& read_top) {
  read_whole(Type::array, read_top);
}

void Document::read_whole(Type top, const std::function<void(Value)>& read_top) {
  at_top(top, [&] {
    read_top(document_.get_value());
    if (!document_.at_end()) throw Fault{"goes on after its end"};
  });
}

void Document::read_fields(std::initializer_list<Field> fields) {
  read([&](Value object) { json::read_fields(object, fields); });
}

bool Document::find(const Field& field) {
  bool found = false;
  at_top(Type::object, [&] {
    auto value = document_.find_field_unordered(field.name);
    found = value.error() != simdjson::NO_SUCH_FIELD;
    if (!found) return;
    // A fault on the way to the field is not the field's.
    const Value member = value.value();
    at_step([&] { return "." + std::string(field.name); }, [&] { field.read(member); });
  });
  return found;
}

void Document::at_top(Type top, const std::function<void()>& work) {
  try {
    at_step([] { return std::string(); },
            [&] {
              document_.rewind();
              if (document_.type() != top) throw Fault{"is not a JSON object"};
              // Only the document's own call checks that it ends as it starts.
              if (top == Type::object) {
                document_.get_object().value();
              } else {
                document_.get_array().value();
              }
              document_.rewind();
              work();
            });
  } catch (const Fault& fault) {
    const std::string place =
        fault.place.starts_with('.') ? fault.place.substr(1) : "item " + fault.place;
    const std::string subject = fault.place.empty() ? what_ : std::format("{}'s {}", what_, place);
    throw Error(fault.code, std::format("{} {}. Make it or copy it again.", subject, fault.cause));
  }
}

}  // namespace sealant::filecoin::json
