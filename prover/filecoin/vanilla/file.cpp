#include "prover/filecoin/vanilla/file.h"

#include <simdutf.h>

#include <algorithm>
#include <format>
#include <nlohmann/json.hpp>

#include "io/base/text.h"
#include "io/base/units.h"
#include "prover/filecoin/generator.h"
#include "prover/filecoin/vanilla/bincode.h"
#include "prover/filecoin/vanilla/commit_phase1.h"
#include "prover/filecoin/vanilla/json.h"
#include "prover/filecoin/vanilla/public_values.h"
#include "prover/large_vector.h"

namespace sealant::filecoin {
namespace {

using json::Value;
using namespace std::string_view_literals;

constexpr std::uint64_t kVersion = 1;
constexpr bool kOptional = false;
constexpr auto kOutline = json::Document::Depth::outline;

std::string_view as_text(std::span<const std::byte> bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

std::string to_base64(std::span<const std::byte> bytes) {
  std::string text(simdutf::base64_length_from_binary(bytes.size()), '\0');
  simdutf::binary_to_base64(reinterpret_cast<const char*>(bytes.data()), bytes.size(), text.data());
  return text;
}

void reserve_for_base64(std::vector<std::byte>& bytes, std::size_t characters) {
  prover::reserve_large(bytes, (characters / 4 * 3) + kVanillaPadding);
}

void require_kind(Kind found, Kind wanted) {
  if (found == wanted) return;
  throw Error(Code::malformed_input,
              std::format("The file is for --type {}, not {}.", name(found), name(wanted)));
}

/// Bincode does not name the type, but each type has parents of its own.
ProofType porep_type_of(const Circuit& circuit, const PorepProofs& proofs) {
  const PorepChallenge& first = proofs.partitions[0][0];
  const auto position = [](const ColumnProof& column) { return column.path.position; };
  for (const ProofType& type : all_proof_types()) {
    if (type.circuit == circuit && type.partitions() == proofs.partitions.size() &&
        std::ranges::equal(parents_of(type, first.data.position), first.parents, {}, {},
                           position)) {
      return type;
    }
  }
  throw Error(Code::vanilla_invalid,
              "This is a commit phase 1 in bincode, but its first challenge has the parents of "
              "none of the chain's types. It is damaged, or was sealed with another PoRep id, as "
              "supra_seal's own test data was.");
}

VanillaInput read_bincode(Kind kind, std::vector<std::byte> bytes,
                          const std::optional<ProofType>& given) {
  const std::optional<Circuit> found = circuit_of_bincode(bytes);
  // With a given type, whoever checks the proofs can say which byte is wrong.
  if (!found && (!given || kind == Kind::porep)) {
    throw Error(Code::malformed_input,
                "The file holds no vanilla proofs: it has neither JSON nor the bincode of any "
                "proof type, or it is damaged near its start. Check that it is the right file.");
  }
  if (found) require_kind(found->kind, kind);
  if (kind == Kind::porep) {
    const PorepProofs proofs = read_porep_proofs(*found->size, bytes);
    const ProofType type = porep_type_of(*found, proofs);
    const std::string text = to_commit_phase1(type, proofs);
    const auto encoded = std::as_bytes(std::span(text));
    return {{kind, type.registered}, {encoded.begin(), encoded.end()}};
  }
  const bool fits = given && (!found || given->circuit == found);
  return {{kind, (fits ? *given : proof_type(*found)).registered}, std::move(bytes)};
}

/// Go writes each proof in base64, and Rust as a list of numbers.
void read_proof_list(Value list, std::vector<std::byte>& out) {
  json::read_items(list, [&](std::size_t /*index*/, Value item) {
    const std::size_t before = out.size();
    const bool is_list = item.type() == simdjson::ondemand::json_type::array;
    (is_list ? json::read_numbers : json::read_base64)(item, out);
    // They go on back to back, so a sector without a proof would vanish unnoticed.
    if (out.size() == before) throw json::Fault{"is empty"};
  });
  if (out.empty()) throw json::Fault{"has no vanilla proofs"};
}

/// The keys under which a SnapDeals update stands.
struct SnapKeys {
  std::string_view type;
  std::string_view proofs;
  std::string_view comm_r_old;
  std::string_view comm_r_new;
  std::string_view comm_d_new;
};

void read_snap(Value object, const SnapKeys& keys, VanillaInput& input) {
  Statement& statement = input.statement;
  const auto read_type = [&](Value value) {
    const bool is_name = value.type() == simdjson::ondemand::json_type::string;
    const std::string text =
        is_name ? std::string(value.get_string().value()) : std::to_string(value.get_uint64());
    statement.registered_proof = parse_proof_type(Kind::snap, text).registered;
  };
  const auto into = [](std::optional<Bytes32>& out) {
    return [&out](Value value) { out = json::read_bytes(value); };
  };
  json::read_fields(object,
                    {{keys.type, read_type},
                     {keys.proofs, [&](Value list) { read_proof_list(list, input.proofs); }},
                     {keys.comm_r_old, into(statement.comm_r_old)},
                     {keys.comm_r_new, into(statement.comm_r_new)},
                     {keys.comm_d_new, into(statement.comm_d_new)}});
}

VanillaInput read_damocles_snap(json::Document& document) {
  constexpr SnapKeys kKeys = {"registered_proof", "vannilla_proofs", "comm_r_old", "comm_r_new",
                              "comm_d_new"};
  VanillaInput input{{.kind = Kind::snap}};
  document.read([&](Value object) { read_snap(object, kKeys, input); });
  return input;
}

VanillaInput read_curio_snap(json::Document& document) {
  constexpr SnapKeys kKeys = {"ProofType", "Proofs", "old_r", "new_r", "new_d"};
  VanillaInput input{{.kind = Kind::snap}};
  document.read_fields(
      {{"Snap", [&](Value object) { read_snap(object, kKeys, input); }},
       {"SectorID", [&](Value id) { json::read_sector_id(id, input.statement); }, kOptional}});
  return input;
}

VanillaInput read_own_file(Kind kind, json::Document& document) {
  VanillaInput input{{.kind = kind}};
  reserve_for_base64(input.proofs, document.size());
  std::string sector_size;
  std::optional<std::uint64_t> registered;
  const auto field = [&](const PublicValue& wanted) {
    const auto read = [&](Value text) {
      try {
        input.statement.*wanted.member = wanted.parse(text.get_string(), wanted.name);
      } catch (const Error&) {
        throw json::Fault{wanted.of_snap ? "is neither 32 bytes in hex nor its CID"
                                         : "is not 32 bytes in hex"};
      }
    };
    return json::Field{wanted.name, read, (kind == Kind::snap) == wanted.of_snap};
  };
  const auto read_public = [&](Value object) {
    json::read_fields(object, {field(kRandomness), field(kProverId), field(kCommROld),
                               field(kCommRNew), field(kCommDNew)});
  };
  document.read_fields(
      {{"sector_size", [&](Value value) { sector_size = value.get_string().value(); }},
       {"registered_type", [&](Value value) { registered = value.get_uint64(); }, kOptional},
       {"public", read_public},
       {"vanilla_proofs", [&](Value list) { read_proof_list(list, input.proofs); }}});
  const Circuit circuit{kind, &parse_sector_size(sector_size)};
  const ProofType type = registered ? proof_type(kind, *registered) : proof_type(circuit);
  if (type.circuit != circuit) {
    throw Error(
        Code::malformed_input,
        std::format("The file's registered_type is a {}, but its sector_size is {}. Correct one.",
                    type.name(), circuit.size->name));
  }
  input.statement.registered_proof = type.registered;
  return input;
}

/// Whose JSON object a file is, and what it proves.
struct Survey {
  enum class Shape : std::uint8_t { unknown, commit_phase1, damocles_snap, curio_snap, own };

  Shape shape = Shape::unknown;
  Kind kind = Kind::porep;
};

Survey survey(json::Document& document) {
  using enum Survey::Shape;
  Survey found;
  std::uint64_t version = kVersion;
  std::string type;
  // Damocles's SnapDeals task has a registered_proof too.
  const auto sign = [&](std::string_view key, Survey means) {
    const auto note = [&found, means](Value /*value*/) {
      if (means.shape > found.shape) found = means;
    };
    return json::Field{key, note, kOptional};
  };
  document.read_fields(
      {{"version", [&](Value value) { version = value.get_uint64(); }, kOptional},
       {"type", [&](Value value) { type = lower_case(trimmed(value.get_string())); }, kOptional},
       sign("registered_proof", {commit_phase1}),
       sign("Phase1Out", {commit_phase1}),
       sign("c1out", {commit_phase1}),
       sign("PoRep", {commit_phase1}),
       sign("vannilla_proofs", {damocles_snap, Kind::snap}),
       sign("Snap", {curio_snap, Kind::snap})});
  if (version != kVersion) {
    throw Error(Code::unsupported_version,
                std::format("The file has version {}: use a newer Sealant.", version));
  }
  for (const Kind each : kKinds) {
    if (type == name(each) && each != Kind::porep) found = {own, each};
  }
  if (found.shape != unknown) return found;
  throw Error(
      Code::malformed_input,
      "The file holds neither commit-phase-1 output nor vanilla proofs. Expected the key "
      "registered_proof, Phase1Out, c1out, PoRep or Snap, or the type snap, window or winning.");
}

VanillaInput read_object(Kind kind, std::span<const std::byte> text) {
  using enum Survey::Shape;
  auto document = std::make_unique<json::Document>(text, "The file", kOutline);
  // Damocles hands a processor its task beside an id.
  const auto unwrap = [&](Value task) { text = document->text_of(task); };
  if (document->find({"task", unwrap})) {
    document = std::make_unique<json::Document>(text, "The task", kOutline);
  }
  const Survey found = survey(*document);
  require_kind(found.kind, kind);
  if (found.shape == damocles_snap) return read_damocles_snap(*document);
  if (found.shape == curio_snap) return read_curio_snap(*document);
  if (found.shape == own) return read_own_file(kind, *document);
  CommitPhase1Reader reader(text, std::move(document));
  const Statement statement = reader.statement();
  return {statement, std::move(reader).bare_text()};
}

}  // namespace

VanillaInput read_vanilla_file(Kind kind, std::vector<std::byte> bytes,
                               const std::optional<ProofType>& given) {
  if (is_binary(bytes)) return read_bincode(kind, std::move(bytes), given);
  bytes.resize(bytes.size() + kVanillaPadding);
  const auto text = std::span(bytes).first(bytes.size() - kVanillaPadding);
  const std::size_t first = as_text(text).find_first_not_of(" \t\r\n\xef\xbb\xbf");
  if (first == std::string_view::npos || as_text(text)[first] != '[')
    return read_object(kind, text);
  std::vector<std::byte> proofs;
  reserve_for_base64(proofs, text.size());
  json::Document(text, "The list").read_list([&](Value list) { read_proof_list(list, proofs); });
  return read_bincode(kind, std::move(proofs), given);
}

bool is_binary(std::span<const std::byte> bytes) {
  // Each layout has a small count, and so a zero, in its first 64 bytes. UTF-16 has zeros too, and
  // a PoSt's first sector number can look like that encoding's mark, or like any other.
  const std::string_view start = as_text(bytes).substr(0, 64);
  const bool is_marked = start.starts_with("\xff\xfe") || start.starts_with("\xfe\xff");
  return is_marked ? circuit_of_bincode(bytes).has_value()
                   : start.find('\0') != std::string_view::npos;
}

std::string_view unpacker_of(std::span<const std::byte> bytes) {
  struct Format {
    std::size_t offset;
    std::string_view mark;
    std::string_view unpacker;
  };
  constexpr std::array<Format, 7> kFormats = {{{0, "\x1f\x8b\x08", "gzip -dc"},
                                               {0, "\x28\xb5\x2f\xfd", "zstd -dc"},
                                               {0, "\xfd\x37zXZ\0"sv, "xz -dc"},
                                               {0, "BZh", "bzip2 -dc"},
                                               {0, "\x04\x22\x4d\x18", "lz4 -dc"},
                                               {0, "PK\x03\x04", "unzip -p"},
                                               {257, "ustar", "tar -xOf"}}};
  for (const auto& [offset, mark, unpacker] : kFormats) {
    const bool is_marked = bytes.size() > offset && as_text(bytes).substr(offset).starts_with(mark);
    if (is_marked && !circuit_of_bincode(bytes)) return unpacker;
  }
  return {};
}

std::string to_vanilla_file(const VanillaInput& input) {
  const Statement& statement = input.statement;
  const Circuit circuit = proof_type(statement.kind, statement.registered_proof).circuit;
  nlohmann::ordered_json file = {{kMadeUpKey, "sealant filecoin gen-vanilla"}};
  if (statement.kind == Kind::porep) {
    file["SectorNum"] = statement.sector.value_or(0);
    file["Phase1Out"] = to_base64(input.proofs);
    file["SectorSize"] = circuit.size->bytes();
  } else {
    file["version"] = kVersion;
    file["type"] = name(circuit.kind);
    file["sector_size"] = circuit.size->name;
    if (statement.registered_proof != proof_type(circuit).registered) {
      file["registered_type"] = statement.registered_proof;
    }
    for (const PublicValue& each : {kRandomness, kProverId, kCommROld, kCommRNew, kCommDNew}) {
      if (const auto& value = statement.*each.member) {
        file["public"][each.name] = to_hex(value->data(), value->size());
      }
    }
    const std::size_t each = bincode_bytes(circuit);
    for (std::size_t at = 0; at < input.proofs.size(); at += each) {
      file["vanilla_proofs"].push_back(to_base64(std::span(input.proofs).subspan(at, each)));
    }
  }
  return file.dump(2) + "\n";
}

}  // namespace sealant::filecoin
