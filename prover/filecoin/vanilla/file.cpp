#include "prover/filecoin/vanilla/file.h"

#include <fcntl.h>
#include <simdutf.h>
#include <sodium.h>
#include <unistd.h>

#include <filesystem>
#include <format>
#include <nlohmann/json.hpp>
#include <optional>

#include "io/base/system.h"
#include "io/base/text.h"
#include "io/base/units.h"
#include "prover/filecoin/generator.h"
#include "prover/filecoin/vanilla/bincode.h"
#include "prover/filecoin/vanilla/commit_phase1.h"
#include "prover/filecoin/vanilla/json.h"

namespace sealant::filecoin {
namespace {

using json::Value;

constexpr std::uint64_t kVersion = 1;

struct PublicValue {
  const char* name;
  std::optional<Bytes32> Statement::* member;
};

constexpr std::array<PublicValue, 5> kPublicValues = {{{"randomness", &Statement::randomness},
                                                       {"prover_id", &Statement::prover_id},
                                                       {"comm_r_old", &Statement::comm_r_old},
                                                       {"comm_r_new", &Statement::comm_r_new},
                                                       {"comm_d_new", &Statement::comm_d_new}}};

std::string to_base64(std::span<const std::byte> bytes) {
  std::string text(simdutf::base64_length_from_binary(bytes.size()), '\0');
  simdutf::binary_to_base64(reinterpret_cast<const char*>(bytes.data()), bytes.size(), text.data());
  return text;
}

/// The kind of proof that a file is for, by its top level.
Kind kind_of(json::Document& document) {
  std::optional<Kind> kind;
  std::uint64_t version = kVersion;
  std::string type;
  const auto is_porep = [&](Value /*value*/) { kind = Kind::porep; };
  document.read_fields({{"version", [&](Value value) { version = value.get_uint64(); }, false},
                        {"type", [&](Value value) { type = value.get_string().value(); }, false},
                        {"registered_proof", is_porep, false},
                        {"Phase1Out", is_porep, false},
                        {"c1out", is_porep, false}});
  if (version != kVersion) {
    throw Error(Code::unsupported_version,
                std::format("The file has version {}: use a newer Sealant.", version));
  }
  for (const Kind each : kKinds) {
    if (type == name(each) && each != Kind::porep) kind = each;
  }
  if (!kind) {
    throw Error(Code::malformed_input,
                "The file holds neither commit-phase-1 output nor vanilla proofs. Expected the key "
                "registered_proof, Phase1Out or c1out, or a type.");
  }
  return *kind;
}

void require_kind(json::Document& document, Kind kind) {
  if (const Kind found = kind_of(document); found != kind) {
    throw Error(Code::malformed_input,
                std::format("The file is for --type {}, not {}.", name(found), name(kind)));
  }
}

VanillaInput read_own_file(Kind kind, json::Document& document) {
  VanillaInput input{{.kind = kind}};
  std::string sector_size;
  std::optional<std::uint64_t> registered;
  const auto public_value = [&](std::size_t i) {
    const PublicValue& wanted = kPublicValues.at(i);
    const auto read = [&](Value hex) {
      try {
        input.statement.*wanted.member = parse_bytes32(hex.get_string(), wanted.name);
      } catch (const Error&) {
        throw json::Fault{"is not 32 bytes in hex"};
      }
    };
    return json::Field{wanted.name, read, (kind == Kind::snap) == (i >= 2)};
  };
  const auto read_public = [&](Value object) {
    json::read_fields(object, {public_value(0), public_value(1), public_value(2), public_value(3),
                               public_value(4)});
  };
  const auto read_proofs = [&](Value list) {
    json::read_items(list, [&](std::size_t, Value item) { json::read_base64(item, input.proofs); });
  };
  document.read_fields(
      {{"sector_size", [&](Value value) { sector_size = value.get_string().value(); }},
       {"registered_type", [&](Value value) { registered = value.get_uint64(); }, false},
       {"public", read_public},
       {"vanilla_proofs", read_proofs}});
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

}  // namespace

void append_file(const std::string& path, std::vector<std::byte>& bytes) {
  const Fd file = open_file(path, O_RDONLY);
  std::error_code no_size;
  const std::uint64_t expected = std::filesystem::file_size(path, no_size);
  if (!no_size && expected <= kMaxVanillaBytes) bytes.reserve(bytes.size() + expected + kMiB);
  for (ssize_t count = 1; count != 0;) {
    const std::size_t size = bytes.size();
    if (size > kMaxVanillaBytes || (!no_size && expected > kMaxVanillaBytes)) {
      throw Error(
          Code::limit_exceeded,
          std::format("{} has more than the {} that vanilla proofs may have. Check its name.",
                      printable(path), format_bytes(kMaxVanillaBytes)));
    }
    bytes.resize(size + kMiB);
    count = ::read(file.get(), &bytes[size], kMiB);
    if (count < 0) throw system_error("Cannot read " + printable(path));
    bytes.resize(size + count);
  }
}

VanillaInput read_vanilla_file(Kind kind, std::vector<std::byte> bytes) {
  bytes.resize(bytes.size() + kVanillaPadding);
  const auto text = std::span(bytes).first(bytes.size() - kVanillaPadding);
  if (kind != Kind::porep) {
    json::Document document(text, "The file");
    require_kind(document, kind);
    return read_own_file(kind, document);
  }
  try {
    CommitPhase1Reader reader(text);
    const Statement statement = reader.statement();
    return {statement, std::move(reader).bare_text()};
  } catch (const Error&) {
    json::Document document(text, "The file");
    require_kind(document, kind);
    throw;
  }
}

std::string to_vanilla_file(const VanillaInput& input) {
  const Statement& statement = input.statement;
  const Circuit circuit = proof_type(statement.kind, statement.registered_proof).circuit;
  nlohmann::ordered_json file;
  if (statement.kind == Kind::porep) {
    file = {{"SectorNum", statement.sector.value_or(0)},
            {"Phase1Out", to_base64(input.proofs)},
            {"SectorSize", circuit.size->bytes()}};
  } else {
    file = {
        {"version", kVersion}, {"type", name(circuit.kind)}, {"sector_size", circuit.size->name}};
    if (statement.registered_proof != proof_type(circuit).registered) {
      file["registered_type"] = statement.registered_proof;
    }
    for (const auto& [key, member] : kPublicValues) {
      if (const auto& value = statement.*member) file["public"][key] = to_hex(value->data(), 32);
    }
    const std::size_t each = bincode_bytes(circuit);
    for (std::size_t at = 0; at < input.proofs.size(); at += each) {
      file["vanilla_proofs"].push_back(to_base64(std::span(input.proofs).subspan(at, each)));
    }
  }
  return file.dump(2) + "\n";
}

Bytes32 parse_bytes32(std::string_view hex, std::string_view what) {
  std::string_view digits = trimmed(hex);
  // The second is how PostgreSQL, and so Curio's database, shows bytes.
  if (digits.starts_with("0x") || digits.starts_with("\\x")) digits.remove_prefix(2);
  Bytes32 bytes;
  if (digits.size() != 2 * bytes.size() ||
      sodium_hex2bin(bytes.data(), bytes.size(), digits.data(), digits.size(), nullptr, nullptr,
                     nullptr) != 0) {
    throw Error(Code::bad_argument, std::format("{} is \"{}\": give its 32 bytes as 64 hex digits.",
                                                what, printable(hex, 80)));
  }
  return bytes;
}

}  // namespace sealant::filecoin
