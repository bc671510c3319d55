// Reads JSON of a known layout in one pass, with simdjson. Errors name the place, as in
// `vanilla_proofs[0][1].leaf`. Nothing here recurses on the input's nesting.
#pragma once

#include <simdjson.h>

#include <cstddef>
#include <cstdint>
#include <functional>
#include <initializer_list>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "io/base/error.h"
#include "ipc/statement.h"
#include "prover/filecoin/hash/scalars.h"
#include "prover/filecoin/vanilla/outline.h"

namespace sealant::filecoin::json {

using Value = simdjson::ondemand::value;

/// Thrown while reading. `cause` completes a sentence about the place: "is not a list".
struct Fault {
  std::string cause;
  Code code = Code::malformed_input;
  std::string place;
};

struct Field {
  std::string_view name;
  std::function<void(Value)> read;
  bool required = true;
};

/// In any order. Other fields, and nulls, are passed over.
void read_fields(Value object, std::initializer_list<Field> fields);
/// Any number of items.
void read_items(Value list, const std::function<void(std::size_t, Value)>& read);
/// Exactly `count` items.
void read_items(Value list, std::size_t count, const std::function<void(std::size_t, Value)>& read);

/// A list of 32 numbers.
Bytes32 read_bytes(Value list);
Fr read_element(Value list);
/// Appends the bytes of a list of numbers.
void read_numbers(Value list, std::vector<std::byte>& out);
/// Appends the bytes of a string in base64.
void read_base64(Value text, std::vector<std::byte>& out);

/// Lotus's and Curio's SectorID, as the statement's prover id and sector.
void read_sector_id(Value object, Statement& statement);

/// A text whose top is an object or a list. kVanillaPadding readable bytes follow it.
class Document {
 public:
  /// In an outline, an object inside two others is only for text_of().
  enum class Depth : std::uint8_t { all, outline };

  /// `what` names it in errors.
  Document(std::span<const std::byte> text, std::string what, Depth depth = Depth::all);

  void rename(std::string what) { what_ = std::move(what); }
  [[nodiscard]] std::size_t size() const { return size_; }
  /// Passes over a value, which can then be another document.
  [[nodiscard]] std::span<const std::byte> text_of(Value value) const;

  /// These start at its start, and throw an Error with the Fault's code.
  void read(const std::function<void(Value)>& read_object);
  void read_fields(std::initializer_list<Field> fields);
  void read_list(const std::function<void(Value)>& read_top);
  /// Reads no further than this field. Returns whether it is there.
  bool find(const Field& field);

 private:
  using Type = simdjson::ondemand::json_type;

  void read_whole(Type top, const std::function<void(Value)>& read_top);
  void at_top(Type top, const std::function<void()>& work);

  std::string what_;
  std::size_t size_;
  std::optional<Outline> outline_;
  simdjson::ondemand::parser parser_;
  simdjson::ondemand::document document_;
};

}  // namespace sealant::filecoin::json
