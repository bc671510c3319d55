#include "prover/filecoin/vanilla/commit_phase1.h"

#include <algorithm>
#include <charconv>
#include <format>
#include <optional>

#include "io/base/text.h"
#include "prover/filecoin/generator.h"
#include "prover/filecoin/vanilla/json.h"
#include "prover/large_vector.h"
#include "prover/parallel.h"

namespace sealant::filecoin {
namespace {

using json::Fault;
using json::Value;

constexpr const char* kTitle = "The commit phase 1";
constexpr bool kOptional = false;
constexpr auto kOutline = json::Document::Depth::outline;

auto into(Fr& out) {
  return [&out](Value value) { out = json::read_element(value); };
}
auto into(Bytes32& out) {
  return [&out](Value value) { out = json::read_bytes(value); };
}
auto into(std::span<Fr> out) {
  return [out](Value list) {
    json::read_items(list, out.size(),
                     [&](std::size_t i, Value item) { out[i] = json::read_element(item); });
  };
}

void read_levels(Value object, std::span<const Level> levels, MerklePath& path) {
  const auto read_level = [&](std::size_t i, Value item) {
    const Level& level = levels[i];
    const auto read_index = [&](Value value) {
      const std::uint64_t index = value.get_uint64();
      if (index >= level.arity()) throw Fault{std::format("should be below {}", level.arity())};
      path.position |= index << level.first_bit;
    };
    const auto siblings = std::span(path.siblings).subspan(level.first_sibling, level.siblings());
    json::read_fields(item, {{"hashes", into(siblings)}, {"index", read_index}});
  };
  json::read_fields(
      object, {{"path", [&](Value list) { json::read_items(list, levels.size(), read_level); }}});
}

void read_path(Value object, const Tree& tree, MerklePath& path) {
  const std::vector<Level> levels = tree.levels();
  const std::size_t apart = tree.levels_apart();
  const std::size_t base = levels.size() - apart;
  path.siblings.resize(tree.siblings());
  const auto part = [&](std::size_t first, std::size_t count) {
    return [&, first, count](Value value) {
      if (first + count > levels.size()) throw Fault{"is for a larger sector"};
      read_levels(value, std::span(levels).subspan(first, count), path);
    };
  };
  const auto read_shape = [&](Value value) {
    json::read_fields(value, {{"root", into(path.root)},
                              {"leaf", into(path.leaf)},
                              {apart == 0 ? "path" : "base_proof", part(0, base)},
                              {"sub_proof", part(base, 1), apart >= 1},
                              {"top_proof", part(base + 1, 1), apart == 2}});
  };
  json::read_fields(object, {{"data", [&](Value data) {
                                json::read_fields(data, {{kPathShapes.at(apart), read_shape}});
                              }}});
}

void read_column(Value object, const SectorSize& size, ColumnProof& column) {
  column.labels.resize(size.layers);
  json::read_fields(
      object,
      {{"column", [&](Value value) { json::read_fields(value, {{"rows", into(column.labels)}}); }},
       {"inclusion_proof",
        [&](Value value) { read_path(value, Tree::of_replica(size), column.path); }}});
}

void read_label(Value object, LabelProof& label) {
  label.parents.resize(kLabelInputs);
  json::read_fields(object,
                    {{"parents", into(label.parents)},
                     {"layer_index", [&](Value value) { label.layer = value.get_uint64(); }},
                     {"node", [&](Value value) { label.node = value.get_uint64(); }}});
}

void read_challenge(Value object, const SectorSize& size, PorepChallenge& out) {
  const auto columns = [&](std::size_t first, std::size_t count) {
    return [&, first, count](Value list) {
      json::read_items(list, count, [&](std::size_t i, Value item) {
        read_column(item, size, out.parents.at(first + i));
      });
    };
  };
  const auto read_columns = [&](Value value) {
    json::read_fields(value, {{"c_x", [&](Value own) { read_column(own, size, out.column); }},
                              {"drg_parents", columns(0, kDrgParents)},
                              {"exp_parents", columns(kDrgParents, kParents - kDrgParents)}});
  };
  const auto read_labelings = [&](Value list) {
    json::read_items(list, size.layers, [&](std::size_t /*layer*/, Value item) {
      read_label(item, out.labelings.emplace_back());
    });
  };
  json::read_fields(
      object,
      {{"comm_d_proofs", [&](Value path) { read_path(path, Tree::of_data(size), out.data); }},
       {"comm_r_last_proof",
        [&](Value path) { read_path(path, Tree::of_replica(size), out.replica); }},
       {"replica_column_proofs", read_columns},
       {"labeling_proofs", read_labelings},
       {"encoding_proof", [&](Value label) { read_label(label, out.encoding); }}});
}

/// An address such as "f01000". Nothing for one that holds no number, which names no prover id.
std::optional<Bytes32> prover_id_of_address(std::string_view address) {
  const auto miner = parse_miner(address);
  return miner ? std::optional(prover_id_of(*miner)) : std::nullopt;
}

}  // namespace

CommitPhase1Reader::CommitPhase1Reader(std::span<const std::byte> text)
    : CommitPhase1Reader(text, std::make_unique<json::Document>(text, kTitle, kOutline)) {}

CommitPhase1Reader::CommitPhase1Reader(std::span<const std::byte> text,
                                       std::unique_ptr<json::Document> outline)
    : bare_(text), document_(std::move(outline)) {
  document_->rename(kTitle);
  std::optional<ProofType> type;
  std::optional<std::uint64_t> sector_bytes;
  const auto read_type = [&](Value value) {
    const std::string_view name = value.get_string();
    try {
      type = parse_proof_type(Kind::porep, name);
    } catch (const Error&) {
      throw Fault{std::format("\"{}\" is unknown to this version", printable(name, 80))};
    }
  };
  const auto read_encoded = [&](Value value) {
    json::read_base64(value, decoded_);
    const std::size_t size = decoded_.size();
    decoded_.resize(size + kVanillaPadding);
    bare_ = std::span(decoded_).first(size);
  };
  const auto read_nested = [&](Value value) { bare_ = document_->text_of(value); };
  const auto read_sector = [&](Value value) { statement_.sector = value.get_uint64(); };
  const auto read_miner = [&](Value value) {
    statement_.prover_id = prover_id_of_address(value.get_string());
  };
  const json::Field type_field = {"registered_proof", read_type};
  if (!document_->find(type_field)) {
    document_->read_fields(
        {// Lotus
         {"Phase1Out", read_encoded, kOptional},
         {"SectorNum", read_sector, kOptional},
         {"SectorSize", [&](Value value) { sector_bytes = value.get_uint64(); }, kOptional},
         {"Miner", read_miner, kOptional},
         // Damocles
         {"c1out", read_nested, kOptional},
         {"sector_id", read_sector, kOptional},
         {"prover_id", [&](Value value) { statement_.prover_id = json::read_bytes(value); },
          kOptional},
         // Curio's proof market
         {"PoRep", read_nested, kOptional},
         {"SectorID", [&](Value value) { json::read_sector_id(value, statement_); }, kOptional}});
  }
  if (bare_.data() != text.data()) {
    document_ = nullptr;
    document_ = std::make_unique<json::Document>(bare_, "The wrapped commit phase 1", kOutline);
    document_->find(type_field);
  }
  if (!type) {
    throw Error(Code::malformed_input,
                "This JSON is no commit phase 1. Expected the key registered_proof, Lotus's "
                "Phase1Out, Damocles's c1out or Curio's PoRep.");
  }
  if (sector_bytes && sector_bytes != type->circuit.size->bytes()) {
    throw Error(Code::malformed_input,
                std::format("The wrapper's SectorSize is {}, but its proof is a {}. Correct it.",
                            *sector_bytes, type->name()));
  }
  statement_.registered_proof = type->registered;
}

CommitPhase1Reader::~CommitPhase1Reader() = default;

std::vector<std::byte> CommitPhase1Reader::bare_text() && {
  if (decoded_.empty()) {
    prover::reserve_large(decoded_, bare_.size());
    decoded_.assign(bare_.begin(), bare_.end());
  }
  decoded_.resize(bare_.size());
  return std::move(decoded_);
}

PorepProofs CommitPhase1Reader::read() && {
  const ProofType type = proof_type(Kind::porep, statement_.registered_proof);
  const SectorSize& size = *type.circuit.size;
  PorepProofs proofs;
  std::vector<std::span<const std::byte>> challenges;
  const auto read_partition = [&](std::size_t /*index*/, Value list) {
    json::read_items(list, size.porep_challenges, [&](std::size_t /*index*/, Value item) {
      challenges.push_back(document_->text_of(item));
    });
  };
  const auto read_partitions = [&](Value list) {
    json::read_items(list, type.partitions(), read_partition);
  };
  // The key names only the sector size.
  const std::string key = proof_type(type.circuit, Variant::v1).name();
  document_->read_fields(
      {{"vanilla_proofs", [&](Value value) { json::read_fields(value, {{key, read_partitions}}); }},
       {"replica_id", into(proofs.replica_id)},
       {"comm_d", into(proofs.comm_d)},
       {"comm_r", into(proofs.comm_r)},
       {"seed", into(proofs.seed)},
       {"ticket", into(proofs.ticket)}});
  document_ = nullptr;

  // Each challenge is parsed as a text of its own, on all cores.
  proofs.partitions.resize(type.partitions(), std::vector<PorepChallenge>(size.porep_challenges));
  const auto parse = [&](std::size_t i) {
    const std::size_t partition = i / size.porep_challenges;
    const std::size_t index = i % size.porep_challenges;
    json::Document(challenges[i], std::format("In partition {}, challenge {}", partition, index))
        .read([&](Value object) {
          read_challenge(object, size, proofs.partitions[partition][index]);
        });
  };
  // A fault that all have is reported for the first.
  parse(0);
  prover::parallel_for(challenges.size() - 1, [&](std::size_t i) { parse(i + 1); });
  return proofs;
}

}  // namespace sealant::filecoin
