#include <format>
#include <nlohmann/json.hpp>

#include "prover/filecoin/vanilla/commit_phase1.h"
#include "prover/parallel.h"

namespace sealant::filecoin {
namespace {

using Json = nlohmann::ordered_json;

Json list_of(const auto& items, auto convert) {
  Json list = Json::array();
  for (const auto& item : items) list.push_back(convert(item));
  return list;
}

Json path_json(const Tree& tree, const MerklePath& path) {
  const std::vector<Level> levels = tree.levels();
  const std::size_t apart = tree.levels_apart();
  const std::size_t base = levels.size() - apart;
  const auto level_json = [&](const Level& level) -> Json {
    const auto siblings = std::span(path.siblings).subspan(level.first_sibling, level.siblings());
    return {{"hashes", list_of(siblings, bytes_of)}, {"index", level.index_of(path.position)}};
  };
  const auto part = [&](std::size_t first, std::size_t count) -> Json {
    return {{"path", list_of(std::span(levels).subspan(first, count), level_json)}};
  };
  Json shape = {{"root", bytes_of(path.root)}, {"leaf", bytes_of(path.leaf)}};
  shape[apart == 0 ? "path" : "base_proof"] = part(0, base);
  if (apart >= 1) shape["sub_proof"] = part(base, 1);
  if (apart == 2) shape["top_proof"] = part(base + 1, 1);
  Json out;
  out["data"][kPathShapes.at(apart)] = std::move(shape);
  return out;
}

Json label_json(const LabelProof& label) {
  return {{"parents", list_of(label.parents, bytes_of)},
          {"layer_index", label.layer},
          {"node", label.node}};
}

Json challenge_json(const SectorSize& size, const PorepChallenge& challenge) {
  const auto column_json = [&](const ColumnProof& column) -> Json {
    const Json labels = {{"index", column.path.position},
                         {"rows", list_of(column.labels, bytes_of)},
                         {"_h", nullptr}};
    return {{"column", labels},
            {"inclusion_proof", path_json(Tree::of_replica(size), column.path)}};
  };
  const std::span parents = challenge.parents;
  return {{"comm_d_proofs", path_json(Tree::of_data(size), challenge.data)},
          {"comm_r_last_proof", path_json(Tree::of_replica(size), challenge.replica)},
          {"replica_column_proofs",
           {{"c_x", column_json(challenge.column)},
            {"drg_parents", list_of(parents.first(kDrgParents), column_json)},
            {"exp_parents", list_of(parents.subspan(kDrgParents), column_json)}}},
          {"labeling_proofs", list_of(challenge.labelings, label_json)},
          {"encoding_proof", label_json(challenge.encoding)}};
}

}  // namespace

std::string to_commit_phase1(const ProofType& type, const PorepProofs& proofs) {
  // As values, a partition takes ten times its text. So each becomes text by itself.
  std::vector<std::string> partitions(proofs.partitions.size());
  prover::parallel_for(partitions.size(), [&](std::size_t i) {
    partitions[i] = list_of(proofs.partitions[i], [&](const PorepChallenge& challenge) {
                      return challenge_json(*type.circuit.size, challenge);
                    }).dump();
  });
  std::string text = std::format(R"({{"registered_proof":"{}","vanilla_proofs":{{"{}":[)",
                                 type.name(), proof_type(type.circuit, Variant::v1).name());
  for (const std::string& partition : partitions) {
    text.append(&partition == partitions.data() ? "" : ",").append(partition);
  }
  const Json rest = {{"comm_r", bytes_of(proofs.comm_r)},
                     {"comm_d", bytes_of(proofs.comm_d)},
                     {"replica_id", bytes_of(proofs.replica_id)},
                     {"seed", proofs.seed},
                     {"ticket", proofs.ticket}};
  text.append("]},").append(rest.dump().substr(1));
  return text;
}

}  // namespace sealant::filecoin
